cmp util.orig lib/gpukit/util.h && $CXX -c a.cpp
