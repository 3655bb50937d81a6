$CXX -c a.cpp b.cpp
