$CXX a.cpp $RUNTIME -o a.out && ./a.out && ! FAIL=cudaMemcpy ./a.out
