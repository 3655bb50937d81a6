// Appends `FUNCTION STATUS` to the file named by CROSS_TRACE for each CUDA call, on the real runtime and the stand-in
// alike. The harness passes the linker a `--wrap` for each line below that starts with `TRACE(`.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static const char* status_name(cudaError_t status) { return cudaGetErrorName(status); }

static const char* status_name(CUresult status) {
  const char* name = nullptr;
  return cuGetErrorName(status, &name) == CUDA_SUCCESS ? name : "unknown";
}

// The file is opened for each line, so that neither a fork nor a crash doubles or loses one.
static void append(const char* function, const char* status) {
  const char* path = getenv("CROSS_TRACE");
  FILE* file = path ? fopen(path, "a") : nullptr;
  if (!file) abort();
  fprintf(file, "%s %s\n", function, status);
  fclose(file);
}

#define TRACE(function, Status, parameters, arguments) \
  extern "C" Status __real_##function parameters;      \
  extern "C" Status __wrap_##function parameters {     \
    Status status = __real_##function arguments;       \
    append(#function, status_name(status));            \
    return status;                                     \
  }

TRACE(cudaGetLastError, cudaError_t, (), ())
TRACE(cudaPeekAtLastError, cudaError_t, (), ())
TRACE(cudaGetDevice, cudaError_t, (int* a), (a))
TRACE(cudaSetDevice, cudaError_t, (int a), (a))
TRACE(cudaDeviceEnablePeerAccess, cudaError_t, (int a, unsigned b), (a, b))
TRACE(cudaDeviceSynchronize, cudaError_t, (), ())
TRACE(cudaMalloc, cudaError_t, (void** a, size_t b), (a, b))
TRACE(cudaMallocManaged, cudaError_t, (void** a, size_t b, unsigned c), (a, b, c))
TRACE(cudaMallocHost, cudaError_t, (void** a, size_t b), (a, b))
TRACE(cudaFree, cudaError_t, (void* a), (a))
TRACE(cudaFreeHost, cudaError_t, (void* a), (a))
TRACE(cudaHostRegister, cudaError_t, (void* a, size_t b, unsigned c), (a, b, c))
TRACE(cudaHostUnregister, cudaError_t, (void* a), (a))
TRACE(cudaMemset, cudaError_t, (void* a, int b, size_t c), (a, b, c))
TRACE(cudaMemcpy, cudaError_t, (void* a, const void* b, size_t c, cudaMemcpyKind d), (a, b, c, d))
TRACE(cudaIpcGetMemHandle, cudaError_t, (cudaIpcMemHandle_t* a, void* b), (a, b))
TRACE(cudaIpcOpenMemHandle, cudaError_t, (void** a, cudaIpcMemHandle_t b, unsigned c), (a, b, c))
TRACE(cudaIpcCloseMemHandle, cudaError_t, (void* a), (a))
TRACE(cudaStreamCreate, cudaError_t, (cudaStream_t* a), (a))
TRACE(cudaStreamDestroy, cudaError_t, (cudaStream_t a), (a))
TRACE(cudaEventCreate, cudaError_t, (cudaEvent_t* a), (a))
TRACE(cudaEventDestroy, cudaError_t, (cudaEvent_t a), (a))
TRACE(cuInit, CUresult, (unsigned a), (a))
TRACE(cuMemAlloc_v2, CUresult, (CUdeviceptr* a, size_t b), (a, b))
TRACE(cuMemFree_v2, CUresult, (CUdeviceptr a), (a))
