import importlib

import cuda.bindings.driver
import cuda.bindings.runtime as a
from cuda import cuda as old_driver, cudart, nvrtc
from cuda.bindings.driver import cuMemFree as give_back, cuStreamSynchronize

try:
    from cuda.bindings import runtime as either
except ImportError:
    from cuda import cudart as either

try:
    import cuda.cudart as maybe
except ImportError:
    maybe = None

late = importlib.import_module("cuda.bindings.driver")
short = a


def each(stream, block, program):
    cuda.bindings.driver.cuInit(0)  # expect: unchecked-call
    a.cudaSetDevice(0)  # expect: unchecked-call
    old_driver.cuCtxSynchronize()  # expect: unchecked-call
    cudart.cudaStreamSynchronize(stream)  # expect: unchecked-call
    nvrtc.nvrtcDestroyProgram(program)  # expect: unchecked-cleanup
    give_back(block)  # expect: unchecked-cleanup
    cuStreamSynchronize(stream)  # expect: unchecked-call
    either.cudaDeviceSynchronize()  # expect: unchecked-call
    maybe.cudaDeviceSynchronize()  # expect: unchecked-call
    late.cuCtxSynchronize()  # expect: unchecked-call
    short.cudaDeviceSynchronize()  # expect: unchecked-call


def parameter_hides_the_import(cudart):
    cudart.cudaSetDevice(0)  # not analysed
