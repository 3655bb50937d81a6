import pycuda.driver as cuda
from cuda.bindings import cufile, nvjitlink, nvml, nvvm
from cupy.cuda import runtime
from numba.cuda.cudadrv.driver import driver

from somewhere_unknown import cudart


def all_of_these_raise(block, handle, stream):
    runtime.free(block)
    runtime.deviceSynchronize()
    cuda.memcpy_htod(block, b"0")
    driver.cuStreamSynchronize(stream)
    total = driver.cuMemGetInfo()[1]
    nvjitlink.complete(handle)
    nvvm.destroy_program(handle)
    cufile.driver_open()
    nvml.init_v2()
    return total


def cannot_tell():
    cudart.cudaSetDevice(0)  # not analysed
