import ctypes
import sys

import torch
from cuda.bindings import runtime

major = torch.version.cuda.split(".")[0]
library = ctypes.CDLL(f"libcudart.so.{major}")


def try_device(device):
    status = library.cudaSetDevice(device)
    if status != 0:
        print(runtime.cudaError_t(status).name, file=sys.stderr)
        library.cudaGetLastError()
        device = 0
    torch.cuda.set_device(device)


torch.cuda.init()
try_device(1000)
