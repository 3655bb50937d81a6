"""Each function fills a device byte with 7, and returns what the byte then holds. `tests/cython.rs` runs them."""
from cuda.bindings cimport cyruntime

cdef extern from "cuda_runtime_api.h" nogil:
    enum cudaMemcpyKind:
        cudaMemcpyHostToDevice
        cudaMemcpyDeviceToHost
    int cudaGetLastError()
    int cudaMalloc(void** block, size_t size)
    int cudaMemcpy(void* to, const void* source, size_t size, cudaMemcpyKind kind)
    int cudaMemset(void* block, int value, size_t size)


cdef int check(int status) except -1 nogil:
    if status != 0:
        cudaGetLastError()
        with gil:
            raise RuntimeError(f"CUDA error {status}")
    return 0


cdef int check_noexcept(int status) noexcept:
    if status != 0:  # expect: uncleared-error
        raise RuntimeError(f"CUDA error {status}")
    return 0


cdef void* new_zero() except NULL:
    cdef void* block = NULL
    cdef char zero = 0
    check(cudaMalloc(&block, 1))
    check(cudaMemcpy(block, &zero, 1, cudaMemcpyHostToDevice))
    return block


cdef int read(void* block) except -1:
    cdef char byte = 0
    check(cyruntime.cudaDeviceSynchronize())
    check(cudaMemcpy(&byte, block, 1, cudaMemcpyDeviceToHost))
    return byte


def checked():
    cdef void* block = new_zero()
    check(cudaMemset(block, 7, 1))
    return read(block)


def discarded():
    cdef void* block = new_zero()
    with nogil:
        cyruntime.cudaMemset(block, 7, 1)  # expect: unchecked-call
    return read(block)


def unread():
    cdef void* block = new_zero()
    cdef int status = cudaMemset(block, 7, 1)  # expect: unread-status
    return read(block)


def asserted():
    cdef void* block = new_zero()
    assert cudaMemset(block, 7, 1) == 0  # expect: call-in-assert
    return read(block)


def only_printed():
    cdef void* block = new_zero()
    check_noexcept(cudaMemset(block, 7, 1))
    return read(block)


def last_error():
    return cudaGetLastError()
