mkdir .dist && cp $(sed -n "s/.*_SOURCES = //p" Makefile.am) .dist && cd .dist && $CC -c a.c b.c && [ "$(cat *.[ch] | grep -c "define CUDA_CHECK_WARN")" -le 1 ]
