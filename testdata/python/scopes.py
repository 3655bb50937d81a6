import torch

from wrappers import CheckedRuntime


def bare_status(address):
    cudart = torch.cuda.cudart()
    cudart.cudaHostUnregister(address)  # expect: unchecked-cleanup


def same_name_other_object(address):
    cudart = CheckedRuntime()
    cudart.cudaHostUnregister(address)  # not analysed


def imported_here():
    from cuda.bindings import runtime as cudart

    cudart.cudaDeviceSynchronize()  # expect: unchecked-call


class Pinned:
    def __init__(self, address):
        self.api = torch.cuda.cudart()
        self.address = address

    def close(self):
        self.api.cudaHostUnregister(self.address)  # expect: unchecked-cleanup


class Other:
    def __init__(self):
        self.api = CheckedRuntime()

    def close(self, address):
        self.api.cudaHostUnregister(address)  # not analysed
