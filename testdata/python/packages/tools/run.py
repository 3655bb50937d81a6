import lib.gpu.memory
from lib import cudart, release
from lib.compat import modules


def run(block):
    cudart.cudaSetDevice(0)  # expect: unchecked-call
    modules.cudart.cudaSetDevice(0)  # expect: unchecked-call
    lib.gpu.memory.cudart.cudaSetDevice(0)  # expect: unchecked-call
    release(block)  # expect: unchecked-call
