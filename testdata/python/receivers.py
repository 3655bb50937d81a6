import ctypes
import functools
import sys

import torch

_runtime = None


def load():
    global _runtime
    if _runtime is None:
        from cuda.bindings import runtime

        _runtime = runtime
    return _runtime


@functools.lru_cache(maxsize=1)
def library():
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


class Base:
    @property
    def api(self):
        return torch.cuda.cudart()


class Derived(Base):
    def close(self, address):
        self.api.cudaHostUnregister(address)  # expect: unchecked-cleanup


class Raises:
    def cudaSetDevice(self, device):
        raise NotImplementedError


def each():
    load().cudaSetDevice(0)  # expect: unchecked-call
    library().cuInit(0)  # expect: unchecked-call
    getattr(load(), "cudaSetDevice")(0)  # expect: unchecked-call
    ctypes.CDLL("libmine.so").cudaSetDevice(0)


def both():
    from cuda.bindings import driver, runtime

    return driver, runtime


def from_a_tuple():
    driver, _ = both()
    driver.cuInit(0)  # expect: unchecked-call
    both()[1].cudaSetDevice(0)  # expect: unchecked-call


def reassigned():
    api = load()
    api.cudaSetDevice(0)  # expect: unchecked-call
    api = Raises()
    api.cudaSetDevice(0)


def either(flag):
    api = load() if flag else Raises()
    api.cudaSetDevice(0)  # not analysed


def given(cudart):
    cudart.cudaSetDevice(0)  # not analysed
