lib_LIBRARIES = libpool.a
libpool_a_SOURCES = a.c b.c pool.h
