from .externs cimport cudaMalloc

cdef class Pool:
    cdef void* block

    @staticmethod
    cdef Pool shared()
