cdef extern from "cuda_runtime_api.h" nogil:
    int cudaFree(void* block)
