// Appends `FUNCTION STATUS` to the file named by CROSS_TRACE for each CUDA call, on the real runtime and the stand-in
// alike. The harness passes the linker a `--wrap` for each line below that starts with `TRACE(`.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Defined in later_code.cu.
int run_later_code();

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

// Ends a program whose polls keep failing in the same way. The later code then shows whether they ever could succeed.
static void watch_poll(const char* status) {
  const int kPollsOfAHang = 100;
  static const char* previous = "";
  static int repeats = 0;
  repeats = strcmp(status, previous) == 0 ? repeats + 1 : 1;
  previous = status;
  if (repeats < kPollsOfAHang || strcmp(status, "cudaSuccess") == 0) return;
  printf("stuck on: %s\n", status);
  exit(run_later_code());
}

static void observe(const char* function, const char* status) {
  bool is_poll = strstr(function, "Query");
  // How often a poll finds work unfinished depends on timing.
  if (is_poll && strcmp(status, "cudaErrorNotReady") == 0) return;
  append(function, status);
  if (is_poll) watch_poll(status);
}

#define TRACE(function, Status, parameters, arguments) \
  extern "C" Status __real_##function parameters;      \
  extern "C" Status __wrap_##function parameters {     \
    Status status = __real_##function arguments;       \
    observe(#function, status_name(status));           \
    return status;                                     \
  }

TRACE(cudaGetLastError, cudaError_t, (), ())
TRACE(cudaPeekAtLastError, cudaError_t, (), ())
TRACE(cudaGetDeviceCount, cudaError_t, (int* a), (a))
TRACE(cudaGetDevice, cudaError_t, (int* a), (a))
TRACE(cudaSetDevice, cudaError_t, (int a), (a))
TRACE(cudaDeviceEnablePeerAccess, cudaError_t, (int a, unsigned b), (a, b))
TRACE(cudaDeviceGetAttribute, cudaError_t, (int* a, cudaDeviceAttr b, int c), (a, b, c))
TRACE(cudaDeviceSynchronize, cudaError_t, (), ())
TRACE(cudaFuncSetAttribute, cudaError_t, (const void* a, cudaFuncAttribute b, int c), (a, b, c))
TRACE(cudaMalloc, cudaError_t, (void** a, size_t b), (a, b))
TRACE(cudaMallocManaged, cudaError_t, (void** a, size_t b, unsigned c), (a, b, c))
TRACE(cudaMallocHost, cudaError_t, (void** a, size_t b), (a, b))
TRACE(cudaHostAlloc, cudaError_t, (void** a, size_t b, unsigned c), (a, b, c))
TRACE(cudaFree, cudaError_t, (void* a), (a))
TRACE(cudaFreeHost, cudaError_t, (void* a), (a))
TRACE(cudaHostRegister, cudaError_t, (void* a, size_t b, unsigned c), (a, b, c))
TRACE(cudaHostUnregister, cudaError_t, (void* a), (a))
TRACE(cudaPointerGetAttributes, cudaError_t, (cudaPointerAttributes* a, const void* b), (a, b))
TRACE(cudaMemset, cudaError_t, (void* a, int b, size_t c), (a, b, c))
TRACE(cudaMemsetAsync, cudaError_t, (void* a, int b, size_t c, cudaStream_t d), (a, b, c, d))
TRACE(cudaMemcpy, cudaError_t, (void* a, const void* b, size_t c, cudaMemcpyKind d), (a, b, c, d))
TRACE(cudaMemcpyAsync, cudaError_t, (void* a, const void* b, size_t c, cudaMemcpyKind d, cudaStream_t e),
      (a, b, c, d, e))
TRACE(cudaIpcGetMemHandle, cudaError_t, (cudaIpcMemHandle_t* a, void* b), (a, b))
TRACE(cudaIpcOpenMemHandle, cudaError_t, (void** a, cudaIpcMemHandle_t b, unsigned c), (a, b, c))
TRACE(cudaIpcCloseMemHandle, cudaError_t, (void* a), (a))
TRACE(cudaStreamCreate, cudaError_t, (cudaStream_t* a), (a))
TRACE(cudaStreamCreateWithFlags, cudaError_t, (cudaStream_t* a, unsigned b), (a, b))
TRACE(cudaStreamDestroy, cudaError_t, (cudaStream_t a), (a))
TRACE(cudaStreamSynchronize, cudaError_t, (cudaStream_t a), (a))
TRACE(cudaStreamQuery, cudaError_t, (cudaStream_t a), (a))
TRACE(cudaLaunchHostFunc, cudaError_t, (cudaStream_t a, cudaHostFn_t b, void* c), (a, b, c))
TRACE(cudaStreamBeginCapture, cudaError_t, (cudaStream_t a, cudaStreamCaptureMode b), (a, b))
TRACE(cudaStreamEndCapture, cudaError_t, (cudaStream_t a, cudaGraph_t* b), (a, b))
TRACE(cudaGraphDestroy, cudaError_t, (cudaGraph_t a), (a))
TRACE(cudaEventCreate, cudaError_t, (cudaEvent_t* a), (a))
TRACE(cudaEventDestroy, cudaError_t, (cudaEvent_t a), (a))
TRACE(cudaEventRecord, cudaError_t, (cudaEvent_t a, cudaStream_t b), (a, b))
TRACE(cudaEventSynchronize, cudaError_t, (cudaEvent_t a), (a))
TRACE(cudaEventElapsedTime, cudaError_t, (float* a, cudaEvent_t b, cudaEvent_t c), (a, b, c))
TRACE(cuInit, CUresult, (unsigned a), (a))
TRACE(cuMemAlloc_v2, CUresult, (CUdeviceptr* a, size_t b), (a, b))
TRACE(cuMemFree_v2, CUresult, (CUdeviceptr a), (a))
