# cuda.bindings has a runtime to itself, so the lost failure does not reach PyTorch.
import sys

from cuda.bindings import runtime


def check(result):
    if result[0] != runtime.cudaError_t.cudaSuccess:
        raise RuntimeError(result[0].name)
    return result[1] if len(result) > 1 else None


def release(pointer):
    (status,) = runtime.cudaFree(pointer)
    if status != runtime.cudaError_t.cudaSuccess:
        print(status.name, file=sys.stderr)


pointer = check(runtime.cudaMalloc(256))
release(pointer)
release(pointer)
