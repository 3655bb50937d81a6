$CXX -fno-exceptions -c src/a.cpp
