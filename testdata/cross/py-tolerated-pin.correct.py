import ctypes
import sys

import torch
from cuda.bindings import runtime


def pin(tensor):
    status = torch.cuda.cudart().cudaHostRegister(tensor.data_ptr(), tensor.nbytes, 0)
    if status != 0:
        print(runtime.cudaError_t(int(status)).name, file=sys.stderr)
        major = torch.version.cuda.split(".")[0]
        ctypes.CDLL(f"libcudart.so.{major}").cudaGetLastError()


tensor = torch.zeros(1024)
pin(tensor)
pin(tensor)
torch.cuda.check_error(torch.cuda.cudart().cudaHostUnregister(tensor.data_ptr()))
