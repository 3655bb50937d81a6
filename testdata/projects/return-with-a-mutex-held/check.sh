$CC a.c $RUNTIME -pthread -o a.out && FAIL=cudaMemset ./a.out
