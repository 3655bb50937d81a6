import ctypes

from hooks import install_checks

lib = ctypes.CDLL("libcudart.so")
install_checks(lib)


def select():
    lib.cudaSetDevice(0)  # not analysed
