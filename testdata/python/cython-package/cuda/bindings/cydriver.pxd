# A binding is known by its name, even in its own source tree.
cdef int cuInit(unsigned int flags) except? 999 nogil
