from cuda.kit cimport externs as api


cdef inline void report(api.cudaError_t status) noexcept:
    if status != api.cudaSuccess:  # expect: uncleared-error
        raise RuntimeError(status)


cdef inline void report_number(int status) noexcept:
    if status != 0:
        raise RuntimeError(status)
