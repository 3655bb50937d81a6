cdef extern from "cuda_runtime_api.h" nogil:
    ctypedef enum cudaError_t:
        cudaSuccess
    cudaError_t cudaMalloc(void** block, size_t size)
    cudaError_t cudaSetDevice(int device)
    cudaError_t cudaGetLastError()
