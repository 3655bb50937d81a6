from cuda.bindings cimport cydriver, cyruntime

cdef extern from "cuda_runtime_api.h" nogil:
    int cudaSetDevice(int device)


cdef int handle(cydriver.CUresult status) except? -1 nogil:
    if status != cydriver.CUDA_SUCCESS:
        with gil:
            raise RuntimeError(status)
    return 0


cdef void mention(cydriver.CUresult status) noexcept nogil:
    handle(status)


cdef bint is_done(cydriver.CUresult status) except -1 nogil:
    if status != cydriver.CUDA_ERROR_NOT_READY:
        handle(status)
    return status == cydriver.CUDA_SUCCESS


cdef check(int status):
    if status != 0:
        cyruntime.cudaGetLastError()
        raise RuntimeError(status)


cdef bint uses_each_helper(size_t stream) except -1 nogil:
    handle(cydriver.cuInit(0))
    mention(cydriver.cuCtxSynchronize())
    return is_done(cydriver.cuStreamQuery(<cydriver.CUstream>stream))


cdef int takes_the_one_that_raises(size_t stream) except -1 nogil:
    cydriver.cuStreamSynchronize(<cydriver.CUstream>stream)  # expect: unchecked-call
    return 0


cdef void cannot_raise() noexcept nogil:
    cydriver.cuCtxSynchronize()  # expect: unchecked-call


def has_the_gil():
    check(cyruntime.cudaSetDevice(0))
    cyruntime.cudaDeviceSynchronize()  # expect: unchecked-call
    cudaSetDevice(0)  # expect: unchecked-call


def lacks_the_gil():
    with nogil:
        cyruntime.cudaDeviceSynchronize()  # expect: unchecked-call


cdef class Owner:
    def __dealloc__(self):
        cydriver.cuCtxSynchronize()  # expect: unchecked-call
