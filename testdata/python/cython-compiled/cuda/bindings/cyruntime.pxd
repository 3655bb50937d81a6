# Leads `cuda.bindings.cyruntime` to the stand-in runtime.
cdef extern from "cuda_runtime_api.h" nogil:
    int cudaMemset(void* block, int value, size_t size)
    int cudaDeviceSynchronize()
