$CC a.c stubs.c -o a.out && ./a.out
