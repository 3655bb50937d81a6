cdef release(void* block):
    cudaFree(block)  # expect: unchecked-cleanup
    api.cudaSetDevice(0)  # expect: unchecked-call
