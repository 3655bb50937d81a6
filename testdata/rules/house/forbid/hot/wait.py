from cuda.bindings import runtime


def wait(stream):
    if stream:
        return runtime.cudaStreamSynchronize(stream)
    return runtime.cudaDeviceSynchronize()  # expect: forbidden-call
