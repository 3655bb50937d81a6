$CXX -c a.cpp && $CXX -DWITH_GPU -c a.cpp
