cdef release(void* block):
    cudaFree(block)  # not analysed
    return cudaDeviceSynchronize()  # not analysed
