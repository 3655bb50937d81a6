import sys

from cuda.bindings import runtime


def select(wanted):
    (status,) = runtime.cudaSetDevice(wanted)
    if status == runtime.cudaError_t.cudaSuccess:
        return
    print(status.name, file=sys.stderr)
    (status,) = runtime.cudaSetDevice(0)
    if status != runtime.cudaError_t.cudaSuccess:
        print(status.name, file=sys.stderr)


select(1000)
