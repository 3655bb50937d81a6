$CC -c pool.c text.c
