$CXX -c -x c++ k.cu && $CXX -nostdinc -D__CUDACC_RTC__ -fsyntax-only -x c++ - <k.cu
