from cuda.bindings import runtime


def check(result):
    if result[0] != runtime.cudaError_t.cudaSuccess:
        raise RuntimeError(result[0].name)
    return result[1] if len(result) > 1 else None


def fill(pointer, value):
    check(runtime.cudaMemset(pointer, value, 1))


pointer = check(runtime.cudaMalloc(1))
check(runtime.cudaMemset(pointer, 0, 1))
fill(pointer, 7)
host = bytearray(1)
check(runtime.cudaMemcpy(host, pointer, 1, runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost))
check(runtime.cudaFree(pointer))
print("result:", "right" if host[0] == 7 else "wrong")
