import functools

import torch
from cuda.bindings import runtime as rt


def release(block):
    return rt.cudaFree(block)


def select(device):
    return rt.cudaSetDevice(device)[0]


def select_or_raise(device):
    (status,) = rt.cudaSetDevice(device)
    if status:
        raise RuntimeError(status)
    return status


def raising(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        if function(*arguments)[0]:
            raise RuntimeError

    return wrapper


@raising
def decorated(block):
    return rt.cudaFree(block)


def value_of(result):
    return result[1]


def pin(tensor):
    return torch.cuda.cudart().cudaHostRegister(tensor.data_ptr(), tensor.nbytes, 0)


def users(block, size, tensor):
    release(block)  # expect: unchecked-call
    select(0)  # expect: unchecked-call
    select_or_raise(0)
    decorated(block)
    if release(block) != 0:  # expect: ineffective-check
        print("always")
    if select(0) != 0:
        print("only on failure")
    if pin(tensor) != 0:  # expect: uncleared-error
        print("slower")
    return value_of(rt.cudaMalloc(size))  # expect: unchecked-call
