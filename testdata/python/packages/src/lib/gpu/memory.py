from . import cudart


def release(block):
    return cudart.cudaFree(block)
