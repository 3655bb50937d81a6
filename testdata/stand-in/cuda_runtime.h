// The part of the CUDA runtime API that the cross-validation fixtures use, for a host compiler.
#pragma once
#include <stddef.h>

#define STAND_IN_RUNTIME_ERRORS(X)             \
  X(cudaSuccess, 0)                            \
  X(cudaErrorInvalidValue, 1)                  \
  X(cudaErrorMemoryAllocation, 2)              \
  X(cudaErrorInitializationError, 3)           \
  X(cudaErrorCudartUnloading, 4)               \
  X(cudaErrorInvalidDevice, 101)               \
  X(cudaErrorDeviceUninitialized, 201)         \
  X(cudaErrorPeerAccessUnsupported, 217)       \
  X(cudaErrorInvalidResourceHandle, 400)       \
  X(cudaErrorNotReady, 600)                    \
  X(cudaErrorIllegalAddress, 700)              \
  X(cudaErrorPeerAccessAlreadyEnabled, 704)    \
  X(cudaErrorHostMemoryAlreadyRegistered, 712) \
  X(cudaErrorHostMemoryNotRegistered, 713)     \
  X(cudaErrorNotPermitted, 800)                \
  X(cudaErrorStreamCaptureUnsupported, 900)    \
  X(cudaErrorStreamCaptureInvalidated, 901)    \
  X(cudaErrorUnknown, 999)

#define STAND_IN_ENUMERATOR(name, number) name = number,
enum cudaError { STAND_IN_RUNTIME_ERRORS(STAND_IN_ENUMERATOR) };
#undef STAND_IN_ENUMERATOR
typedef enum cudaError cudaError_t;

enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2, cudaMemcpyDeviceToDevice = 3 };
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal = 0 };
enum { cudaHostRegisterDefault = 0, cudaIpcMemLazyEnablePeerAccess = 1, cudaMemAttachGlobal = 1 };
enum { cudaStreamNonBlocking = 1 };
enum cudaDeviceAttr { cudaDevAttrComputeCapabilityMajor = 75 };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct CUgraph_st* cudaGraph_t;
#define CUDART_CB
typedef void (*cudaHostFn_t)(void* data);
struct cudaIpcMemHandle_t {
  char reserved[64];
};
struct cudaPointerAttributes {
  int device;
};

extern "C" {
cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
const char* cudaGetErrorName(cudaError_t error);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value);
cudaError_t cudaMalloc(void** pointer, size_t bytes);
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal);
cudaError_t cudaMallocHost(void** pointer, size_t bytes);
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaFreeHost(void* pointer);
cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags);
cudaError_t cudaHostUnregister(void* pointer);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);
cudaError_t cudaMemset(void* pointer, int value, size_t bytes);
cudaError_t cudaMemsetAsync(void* pointer, int value, size_t bytes, cudaStream_t stream = nullptr);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer);
cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags);
cudaError_t cudaIpcCloseMemHandle(void* pointer);
cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamQuery(cudaStream_t stream);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaEventCreate(cudaEvent_t* event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop);
}

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  return cudaMalloc(reinterpret_cast<void**>(pointer), bytes);
}

template <class T>
cudaError_t cudaMallocManaged(T** pointer, size_t bytes) {
  return cudaMallocManaged(reinterpret_cast<void**>(pointer), bytes);
}

// As in the toolkit, this overload calls another function than the one for `void**`.
template <class T>
cudaError_t cudaMallocHost(T** pointer, size_t bytes) {
  return cudaHostAlloc(reinterpret_cast<void**>(pointer), bytes, 0);
}

template <class T>
cudaError_t cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

#define __global__
struct uint3 {
  unsigned x, y, z;
};
extern uint3 threadIdx, blockIdx, blockDim;
long long clock64();

namespace stand_in {

// A thread of a kernel, a copy, an event or a host function.
struct Work {
  virtual ~Work() = default;
  virtual void run() = 0;
};

template <class Action>
Work* work_of(Action action) {
  struct Bound : Work {
    Action action;
    explicit Bound(Action a) : action(a) {}
    void run() override { action(); }
  };
  return new Bound(action);
}

struct Configuration {
  unsigned blocks, threads;
  size_t shared_bytes;
  cudaStream_t stream;
};

// Takes `thread` over. It runs once for each thread, at the next call that waits for its stream.
void launch_kernel(const void* kernel, Configuration configuration, Work* thread);

template <class Call>
struct BoundLaunch {
  Configuration configuration;
  Call call;
};

// The harness rewrites `kernel<<<blocks, threads>>>(arguments)` to `kernel * stand_in::Launch(blocks, threads)(arguments)`,
// which needs no parser and moves no line.
struct Launch {
  Configuration configuration;
  Launch(unsigned blocks, unsigned threads, size_t shared_bytes = 0, cudaStream_t stream = nullptr)
      : configuration{blocks, threads, shared_bytes, stream} {}

  template <class... Arguments>
  auto operator()(Arguments... arguments) const {
    auto call = [=](auto kernel) { kernel(arguments...); };
    return BoundLaunch<decltype(call)>{configuration, call};
  }
};

template <class Function, class Call>
void operator*(Function* function, BoundLaunch<Call> launch) {
  launch_kernel(reinterpret_cast<const void*>(function), launch.configuration, work_of([=] { launch.call(function); }));
}

}  // namespace stand_in
