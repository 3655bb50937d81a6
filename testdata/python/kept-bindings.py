import ctypes
import importlib
import threading

from lazy import LazyLoader

LIBRARIES = {"runtime": ctypes.CDLL("libcudart.so"), "math": ctypes.CDLL("libm.so")}
_loaded = {}
_state = threading.local()
lazy_runtime = LazyLoader("runtime", globals(), "cuda.bindings.runtime")


def load():
    if "driver" not in _loaded:
        _loaded["driver"] = ctypes.CDLL("libcuda.so")
        _loaded["mine"] = object()
    _state.runtime = ctypes.CDLL("libcudart.so")
    return _loaded["driver"]


class Library:
    shared = None

    def __init__(self):
        Library.shared = ctypes.CDLL("libcudart.so")
        self.functions = {"wait": ctypes.CDLL("libcudart.so").cudaDeviceSynchronize}

    def wait(self):
        Library.shared.cudaSetDevice(0)  # expect: unchecked-call
        self.functions["wait"]()  # expect: unchecked-call


def use():
    LIBRARIES["runtime"].cudaSetDevice(0)  # expect: unchecked-call
    LIBRARIES.get("runtime").cudaSetDevice(0)  # expect: unchecked-call
    LIBRARIES["math"].cudaSetDevice(0)
    load().cuInit(0)  # expect: unchecked-call
    _state.runtime.cudaSetDevice(0)  # expect: unchecked-call
    lazy_runtime.cudaSetDevice(0)  # expect: unchecked-call
    importlib.import_module("cuda.bindings").driver.cuInit(0)  # expect: unchecked-call
    ctypes.windll.nvcuda.cuInit(0)  # expect: unchecked-call
    ctypes.cdll["libcuda.so"].cuInit(0)  # expect: unchecked-call
