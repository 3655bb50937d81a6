# distutils: language = c++
"""Each function has a dropped status beside syntax that Python lacks, so each must parse."""
cimport cython
from libc.stdint cimport (
    intptr_t,
    uint64_t,
)
from libcpp.vector cimport vector

cdef extern from "cuda_runtime_api.h" nogil:
    """
    static void verbatim(void* p) { cudaFree(p); }
    """
    ctypedef struct Extent "cudaExtent":
        size_t width, height
    int cudaSetDevice(int device)
    int cudaGetDevice(int* device)
    int cudaMemset(void* block, int value,
                   size_t size)

DEF LIMIT = 4
ctypedef int (*Callback)(void*) noexcept nogil
ctypedef fused number:
    int
    double

cdef packed struct Pair:
    int first
    char[4] tag

cpdef enum Mode:
    FAST = 1
    SLOW

cdef public class Later [object LaterObject, type LaterType]


cdef inline (int, double) tuples(const char* text, unsigned long long count=10ULL) except *:
    cudaSetDevice(0)  # expect: unchecked-call
    return 1, 2.0


cdef vector[int]* templates(vector[unsigned int]& sizes, number scale) except NULL:
    cdef vector[const char*]* names = new vector[const char*]()
    cdef vector[int].iterator position
    cudaSetDevice(sizeof(unsigned int) + sizeof(void*))  # expect: unchecked-call
    return new vector[int](3)


def views(double[:, ::1] grid not None, list items or None = None, *rest, int last=1, **options) -> int:
    cdef Py_ssize_t row, column = 0, steps = LIMIT
    for row from 0 <= row < steps by 2:
        cudaMemset(<void*>&grid[row, column], 0, 8)  # expect: unchecked-call
    return 1 if column < steps > 0 else <int>(row << 2) & 1


@cython.profile(False)
cdef int (*chosen)(void*) noexcept nogil


cdef void callbacks(int (*each)(int) noexcept, void* data) noexcept with gil:
    cdef char letter = c'a'
    cdef object pick = lambda left, right: left
    cudaSetDevice(each(<int><intptr_t>data))  # expect: unchecked-call
    print(f"{<intptr_t>data:<#10x} {{<int>}} {letter!r}")


def declared_together():
    cdef:
        int device = 0, other
        uint64_t mask = 1UL << 3
        int lost = cudaSetDevice(device)  # expect: unread-status
    cdef int \
        unread = cudaSetDevice(1)  # expect: unread-status
    cdef int kept = cudaGetDevice(&other), also = cudaSetDevice(2)  # expect: unread-status
    return kept


def at_compile_time():
    IF LIMIT > 8:
        status = 0
    ELIF LIMIT > 2:
        status = cudaSetDevice(0)
    ELSE:
        cudaSetDevice(1)  # expect: unchecked-call
    return status


def on_purpose(bint really):
    <void>cudaSetDevice(0)
    if really: <void>cudaSetDevice(1)
    _ = cudaSetDevice(2)
    cudaSetDevice(3)  # cudacheck: ignore[unchecked-call] any device will do


def through_a_pointer():
    cdef int status = 0
    cdef int* seen = &status
    status = cudaSetDevice(0)
    return seen[0]


cdef void through_a_reference(int& status) noexcept:
    status = cudaSetDevice(0)


@cython.final
cdef public class Later(object) [object LaterObject, type LaterType]:
    cdef readonly:
        int device
    cdef public object api

    @staticmethod
    cdef Later make(int device): return <Later?>Later.__new__(Later)

    property current:
        def __get__(self):
            cudaGetDevice(&self.device)  # expect: unchecked-call
            return self.device
