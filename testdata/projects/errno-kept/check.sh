$CC a.c $RUNTIME -o a.out && FAIL=cudaFree ./a.out
