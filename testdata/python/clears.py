import contextlib
import ctypes
import sys

import torch
from cuda.bindings import runtime

shared = ctypes.CDLL("libcudart.so.13")


def forget():
    shared.cudaGetLastError()


@contextlib.contextmanager
def tidy():
    try:
        yield
    finally:
        forget()


def by_a_helper(address):
    if shared.cudaHostRegister(address, 4, 0):
        forget()


def by_finally(address):
    try:
        if shared.cudaHostRegister(address, 4, 0):
            return False
        return True
    finally:
        shared.cudaGetLastError()


def finally_does_something_else(address, lock):
    try:
        if shared.cudaHostRegister(address, 4, 0):  # expect: uncleared-early-exit
            return False
        return True
    finally:
        lock.release()


def by_a_handler(address):
    try:
        if shared.cudaHostRegister(address, 4, 0):
            raise MemoryError
    except KeyError:
        print("not this one")
    except MemoryError:
        shared.cudaGetLastError()


def handler_only_logs(address):
    try:
        if shared.cudaHostRegister(address, 4, 0):  # expect: uncleared-error
            raise MemoryError
    except MemoryError:
        print("slower")


def by_a_context_manager(address):
    with tidy():
        if shared.cudaHostRegister(address, 4, 0):
            print("slower")


def through_a_flag(address):
    failed = shared.cudaHostRegister(address, 4, 0) != 0
    if failed:
        print("slower")
    if failed:
        shared.cudaGetLastError()


def verdict_goes_to_a_check(address, require):
    require(shared.cudaHostRegister(address, 4, 0) == 0)


def ends_the_process(address):
    if shared.cudaHostRegister(address, 4, 0):
        sys.exit(1)


def leaves_it_to_its_caller(address):
    if shared.cudaHostRegister(address, 4, 0):
        return


def reads_it_afterwards(address):
    leaves_it_to_its_caller(address)
    if shared.cudaGetLastError():
        raise MemoryError


def tries_each_way():
    try:
        torch.cuda.cudart().cudaGetLastError()
    except AttributeError:
        shared.cudaGetLastError()


def clears_both(address):
    if shared.cudaHostRegister(address, 4, 0):
        runtime.cudaGetLastError()
        shared.cudaGetLastError()


def private_failure_shared_clear(address):
    if runtime.cudaHostRegister(address, 4, 0)[0]:
        shared.cudaGetLastError()  # expect: ineffective-clear
