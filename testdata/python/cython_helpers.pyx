from cuda.bindings cimport cydriver, cyruntime
from libc.stdlib cimport abort

cdef extern from "cuda_runtime_api.h" nogil:
    ctypedef enum cudaError_t:
        cudaSuccess
        cudaErrorMemoryAllocation
    cudaError_t cudaGetLastError()
    cudaError_t cudaMalloc(void** block, size_t size)
    cudaError_t cudaMemset(void* block, int value, size_t size)


cpdef inline check_status(int status):
    if status != 0:
        cudaGetLastError()
        raise RuntimeError(status)


cdef void prints_and_clears(cudaError_t status) noexcept:
    check_status(status)


cdef void only_prints(int status) noexcept:
    if status != 0:  # expect: uncleared-error
        raise RuntimeError(status)


cdef int raises(cudaError_t status) except -1:
    if status != cudaSuccess:  # expect: uncleared-early-exit
        raise RuntimeError(status)
    return 0


cdef bint has_failed(int code, bint is_quiet):
    if not is_quiet and code != 0:
        print(code)
    return code != 0


def checked():
    cdef void* block
    status = cudaMalloc(&block, 8)
    check_status(status)
    prints_and_clears(cudaMemset(block, 0, 8))
    only_prints(cudaMemset(block, 0, 8))
    only_prints(cudaMemset(block, 1, 8))
    raises(cudaMemset(block, 2, 8))


def falls_back():
    cdef void* block
    status = cudaMalloc(&block, 1 << 40)  # expect: uncleared-error
    if status == cudaErrorMemoryAllocation:
        status = cudaMalloc(&block, 8)
    check_status(status)


def falls_back_and_clears():
    cdef void* block
    status = cudaMalloc(&block, 1 << 40)
    if status == cudaErrorMemoryAllocation:
        cudaGetLastError()
        status = cudaMalloc(&block, 8)
    check_status(status)


cdef int check_private(cyruntime.cudaError_t status) except -1:
    if status != cyruntime.cudaSuccess:
        raise RuntimeError(status)
    return 0


def nobody_else_reads_this_last_error():
    cdef void* block
    if cyruntime.cudaMalloc(&block, 1 << 40) != 0:
        check_private(cyruntime.cudaMalloc(&block, 8))


cdef check_driver(int status):
    if status != cydriver.CUDA_SUCCESS:
        raise RuntimeError(status)


def wrong_helper():
    check_driver(cydriver.cuInit(0))
    check_driver(cyruntime.cudaSetDevice(0))  # expect: status-mismatch


cdef int fail(int status) except -1:
    raise RuntimeError(status)


cdef void prints_through_another(cudaError_t status) noexcept:
    if status:  # expect: uncleared-error
        fail(status)


cdef void ends_the_process(cudaError_t status) noexcept nogil:
    if status:
        abort()


cdef again(int status, int rounds):
    if status != 0 and rounds > 0:
        again(status, rounds - 1)


def unusual_helpers():
    again(cydriver.cuInit(0), 3)
    has_failed(is_quiet=True, code=cydriver.cuInit(0))
    if has_failed(cydriver.cuInit(0), False):
        return
