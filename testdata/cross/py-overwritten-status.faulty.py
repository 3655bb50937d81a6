import sys

from cuda.bindings import runtime


def select(wanted):
    (status,) = runtime.cudaSetDevice(wanted)  # expect: unread-status
    (status,) = runtime.cudaSetDevice(0)
    if status != runtime.cudaError_t.cudaSuccess:
        print(status.name, file=sys.stderr)


select(1000)
