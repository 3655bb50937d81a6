from cuda.bindings import runtime


def has_device():
    return runtime.cudaSetDevice(0)[0] == runtime.cudaError_t.cudaSuccess


print("result:", "right" if has_device() else "wrong")
