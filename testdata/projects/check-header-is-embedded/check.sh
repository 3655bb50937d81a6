$CXX -c a.cpp && $CXX -nostdinc -fsyntax-only -x c++ common.h
