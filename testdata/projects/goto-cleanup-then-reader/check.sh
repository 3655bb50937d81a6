$CC a.c $RUNTIME -o a.out && ./a.out && ! FAIL=cudaMalloc ./a.out
