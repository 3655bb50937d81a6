import sys

from cuda.bindings import runtime


def check(result):
    if result[0] != runtime.cudaError_t.cudaSuccess:
        raise RuntimeError(result[0].name)
    return result[1] if len(result) > 1 else None


check(runtime.cudaSetDevice(0))
try:
    check(runtime.cudaMemset(0, 0, 256))
except RuntimeError as error:
    print(error, file=sys.stderr)
