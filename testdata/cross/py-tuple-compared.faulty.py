from cuda.bindings import runtime


def has_device():
    return runtime.cudaSetDevice(0) == runtime.cudaError_t.cudaSuccess  # expect: ineffective-check


print("result:", "right" if has_device() else "wrong")
