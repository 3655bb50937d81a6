$CXX a.cpp $RUNTIME -o a.out && ./a.out && ! FAIL=cudaMemset ./a.out
