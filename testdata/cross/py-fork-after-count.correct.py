import os
import sys

from cuda.bindings import runtime


def check(result):
    if result[0] != runtime.cudaError_t.cudaSuccess:
        raise RuntimeError(result[0].name)
    return result[1] if len(result) > 1 else None


def work():
    (status,) = runtime.cudaSetDevice(0)
    if status != runtime.cudaError_t.cudaSuccess:
        print(status.name, file=sys.stderr, flush=True)
    os._exit(int(status))


def main():
    if os.fork() == 0:
        work()
    check(runtime.cudaGetDeviceCount())
    _, child_status = os.wait()
    print("result:", "right" if child_status == 0 else "wrong")


main()
