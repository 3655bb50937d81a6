from cuda.bindings import runtime
from cuda.bindings cimport cydriver, cyruntime
from cuda.bindings.cynvrtc cimport *

cdef extern from "cuda_runtime_api.h":
    int wait "cudaDeviceSynchronize"()
    int cudaSetDevice "own_set_device"(int device)
    void cudaDeviceReset()
    IF True:
        int cudaStreamSynchronize(void* stream) except +
    ctypedef struct Table:
        int (*cudaEventDestroy)(void* event)

cdef extern from "own.h" namespace "own":
    int cudaFreeHost(void* block)

cdef extern from "cublas_v2.h" nogil:
    int cublasDestroy(void* handle)

cdef extern from "kernels.h" nogil:
    ctypedef int Status "cublasStatus_t"
    Status multiply(int size)
    cyruntime.cudaError_t launch_fill(void* block)
    cyruntime.cudaError_t abort_unless_success(cyruntime.cudaError_t status)
    cyruntime.cudaError_t* all_statuses()

IF True:
    from nvmath.bindings.cycurand cimport curandGenerateSeeds
ELSE:
    cdef extern from "curand.h":
        int curandGenerateSeeds(void* generator)

cdef extern int cudaFree(void* block)

ctypedef int (*F_cuInit)(unsigned int flags) noexcept nogil
cdef F_cuInit start
cdef int (*cuCtxSynchronize)() noexcept nogil
cdef object cuMemFree = None


cdef load(void* address, module):
    global start, cuCtxSynchronize, cuMemFree
    start = <F_cuInit>address
    cuCtxSynchronize = <int (*)() noexcept nogil>address
    cuMemFree = module.raising_free


cdef cuda_names(Table* table):
    wait()  # expect: unchecked-call
    cudaDeviceReset()  # expect: unchecked-call
    cudaStreamSynchronize(NULL)  # expect: unchecked-call
    cublasDestroy(NULL)  # expect: unchecked-cleanup
    cudaFree(NULL)  # expect: unchecked-cleanup
    start(0)  # expect: unchecked-call
    cuCtxSynchronize()  # expect: unchecked-call
    nvrtcDestroyProgram(NULL)  # expect: unchecked-cleanup


cdef by_their_types():
    multiply(2)  # expect: unchecked-call
    launch_fill(NULL)  # expect: unchecked-call
    abort_unless_success(launch_fill(NULL))
    all_statuses()
    curandGenerateSeeds(NULL)  # expect: unchecked-call


cdef other_names(Table* table):
    cudaSetDevice(0)  # not analysed
    cudaFreeHost(NULL)  # not analysed
    table.cudaEventDestroy(NULL)  # not analysed
    cuMemFree(0)  # not analysed


def both_kinds_of_result():
    if cyruntime.cudaSetDevice(0) != cyruntime.cudaSuccess:
        return False
    if runtime.cudaSetDevice(0) != runtime.cudaError_t.cudaSuccess:  # expect: ineffective-check
        return False
    assert cyruntime.cudaDeviceSynchronize() == 0  # expect: call-in-assert
    cdef int status = cydriver.cuInit(0)
    return status == cyruntime.cudaErrorNoDevice  # expect: status-mismatch


cdef cydriver.CUresult loaded_late(void* address) noexcept nogil:
    return (<cydriver.CUresult (*)() noexcept nogil>address)()


cdef int counted(void* address) noexcept nogil:
    return (<int (*)() noexcept nogil>address)()


cdef handed_back():
    loaded_late(NULL)  # expect: unchecked-call
    counted(NULL)
    checked_elsewhere(None)


cdef cydriver.CUresult checked_elsewhere(owner) except? cydriver.CUDA_ERROR_NOT_FOUND:
    return owner.check(cydriver.cuInit(0))
