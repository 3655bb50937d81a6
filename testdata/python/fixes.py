import torch
from cuda.bindings import driver, nvrtc, runtime as rt


def too_early():
    rt.cudaDeviceSynchronize()  # expect: unchecked-call


def check(result):
    if result[0]:
        raise RuntimeError(result[0])
    return result[1] if len(result) > 1 else None


def needs_an_output(result):
    status, value = result
    if status:
        raise RuntimeError(status)
    return value


def wrapped(host, size):
    block = check(rt.cudaMalloc(size))
    rt.cudaMemcpy(  # expect: unchecked-call
        block, host, size, rt.cudaMemcpyKind.cudaMemcpyHostToDevice
    )


def only_helper_cannot_take_it(size):
    block = needs_an_output(driver.cuMemAlloc(size))
    driver.cuMemsetD8(block, 0, size)  # expect: unchecked-call


def no_helper_for_the_family(program):
    nvrtc.nvrtcCompileProgram(program, 0, [])  # expect: unchecked-call


def helper_is_hidden(check):
    rt.cudaDeviceSynchronize()  # expect: unchecked-call


def probe():
    rt.cudaSetDevice(0)  # expect: unchecked-call
    return rt.cudaDeviceSynchronize()[0] == 0


def may_be_enabled_already():
    rt.cudaDeviceEnablePeerAccess(1, 0)  # expect: unchecked-call


def only_flushes(stream):
    rt.cudaStreamQuery(stream)  # expect: unchecked-call


def while_unwinding(work):
    try:
        work()
    finally:
        rt.cudaDeviceSynchronize()  # expect: unchecked-call


class Buffer:
    def __del__(self):
        rt.cudaDeviceSynchronize()  # expect: unchecked-call


class Device:
    def _must(self, result):
        status, *values = result
        if status:
            raise RuntimeError(status)
        return values

    def open(self):
        self._must(driver.cuInit(0))

    def wait(self):
        driver.cuCtxSynchronize()  # expect: unchecked-call


class Unrelated:
    def wait(self):
        driver.cuCtxSynchronize()  # expect: unchecked-call


def pin(address):
    torch.cuda.check_error(torch.cuda.cudart().cudaHostRegister(address, 4, 0))


def new_stream(address):
    torch.cuda.cudart().cudaStreamCreate(address)  # expect: unchecked-call


def close(block):
    rt.cudaFree(block)  # expect: unchecked-cleanup
    rt.cudaSetDevice(0)  # expect: unchecked-call


def tuple_in_the_message_too(stream):
    status = rt.cudaStreamSynchronize(stream)
    if status != rt.cudaError_t.cudaSuccess:  # expect: ineffective-check
        raise RuntimeError(rt.cudaGetErrorString(status))
