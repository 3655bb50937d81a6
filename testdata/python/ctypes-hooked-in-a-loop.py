import ctypes

lib = ctypes.CDLL("libcudart.so")


def refuse(code, *_):
    if code:
        raise OSError(code)


for name in ("cudaSetDevice", "cudaFree"):
    getattr(lib, name).errcheck = refuse


def select():
    lib.cudaSetDevice(0)  # not analysed
