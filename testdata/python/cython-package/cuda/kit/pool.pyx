cimport cuda.kit.externs as api
from cuda.bindings cimport cydriver
from cuda.kit.errors cimport report, report_number

IF UNAME_SYSNAME == "Linux":
    include "parts/externs.pxi"
include "parts/release.pxi"


cdef class Pool:
    @staticmethod
    cdef Pool shared():
        cydriver.cuInit(0)  # expect: unchecked-call
        report(api.cudaSetDevice(0))
        # Nothing in its own file shows what this helper is given, so its use is judged.
        report_number(api.cudaSetDevice(1))  # expect: uncleared-error
        api.cudaSetDevice(2)  # expect: unchecked-call

    def grow(self):
        cudaMalloc(&self.block, 8)  # expect: unchecked-call
        cudaFree(self.block)  # expect: unchecked-cleanup


def select(int device):
    return api.cudaSetDevice(device)
