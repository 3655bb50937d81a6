import pytest
from cuda.bindings import driver, nvrtc, runtime as rt

OK = rt.cudaError_t.cudaSuccess


def underscore_that_is_read(size, check):
    _, block = rt.cudaMalloc(size)
    check(_)
    return block


def named_throwaways(block, size):
    _status = rt.cudaFree(block)
    _, _ = rt.cudaMalloc(size)
    _unused, block = rt.cudaMalloc(size)  # expect: unread-status
    return block


def last_item_is_the_status(device):
    return rt.cudaSetDevice(device)[-1]


def starred(size, check):
    check(*rt.cudaMalloc(size))
    status, *rest = rt.cudaMalloc(size)
    return None if status.value else rest


def guarded_before_a_real_test(device):
    result = rt.cudaSetDevice(device)
    if not result or result[0] != OK:
        raise RuntimeError


def ready_for_either_form(device):
    result = rt.cudaSetDevice(device)
    return result == 0 or result[0] == 0


def not_none(device):
    return rt.cudaSetDevice(device) is not None


def any_family(device):
    (status,) = driver.cuInit(0)
    if isinstance(status, rt.cudaError_t):
        return status == OK
    return status == driver.CUresult.CUDA_SUCCESS


def one_variable_for_two_families():
    (status,) = driver.cuInit(0)
    if status != driver.CUresult.CUDA_SUCCESS:
        return False
    (status,) = rt.cudaSetDevice(0)
    return status == OK


def decoded_by_the_wrong_family():
    (status,) = driver.cuInit(0)
    return rt.cudaGetErrorString(status)[1]  # expect: status-mismatch


def log_of(program):
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    return log


def meant_to_raise():
    with pytest.raises(TypeError):
        rt.cudaSetDevice("first")


def assertions_that_only_ask(stream):
    assert rt.cudaStreamQuery(stream)[0] == OK
    assert rt.cudaGetDeviceCount() == (OK, 1)


def assertion_with_two_faults(device):
    assert not rt.cudaSetDevice(device)  # expect: ineffective-check


(EXPORTED,) = driver.cuInit(0)
