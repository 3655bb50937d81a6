"""Runs a Python fixture as the C++ ones are run: with a trace of its CUDA calls, and unrelated code after it."""

import ctypes
import os
import sys
import traceback
from pathlib import Path

import torch
from cuda.bindings import runtime

FAILED_CHECK = 3
TRACED = (
    "cudaFree",
    "cudaGetDeviceCount",
    "cudaGetLastError",
    "cudaHostRegister",
    "cudaHostUnregister",
    "cudaMalloc",
    "cudaMemcpy",
    "cudaMemset",
    "cudaSetDevice",
)


def record(function, status):
    with open(os.environ["CROSS_TRACE"], "a") as trace:
        print(function, runtime.cudaError_t(int(status)).name, file=trace)


def traced(name, function):
    def call(*arguments):
        result = function(*arguments)
        record(name, result[0] if isinstance(result, tuple) else result)
        return result

    return call


class TracedLibrary(ctypes.CDLL):
    def __getitem__(self, name):
        function = super().__getitem__(name)
        return traced(name, function) if name in TRACED else function


def trace_calls():
    # `torch.cuda.cudart()` gives this module, but would start CUDA before a fixture forks.
    for module in (runtime, torch._C._cudart):
        for name in TRACED:
            if hasattr(module, name):
                setattr(module, name, traced(name, getattr(module, name)))
    ctypes.CDLL = TracedLibrary


def tensor_operation():
    try:
        (torch.ones(1, device="cuda") + 1).item()
    except RuntimeError as error:
        return str(error).splitlines()[0]
    return "cudaSuccess"


def main(path):
    trace_calls()
    try:
        # As under `python -O`, where `assert` drops its argument.
        exec(compile(Path(path).read_text(), path, "exec", optimize=1), {"__name__": "__main__"})  # noqa: S102
    except RuntimeError:
        traceback.print_exc()
        sys.exit(FAILED_CHECK)
    print("launch check:", tensor_operation())
    print("after a clear:", tensor_operation())


if __name__ == "__main__":
    main(sys.argv[1])
