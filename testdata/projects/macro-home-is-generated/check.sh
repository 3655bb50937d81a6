cp check.h.in check.h && cp api.txt api.h && $CXX -c a.cpp b.cpp
