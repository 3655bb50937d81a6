$CXX a.cpp $RUNTIME -o a.out && ./a.out && ! FAIL=cudaFree ./a.out
