// The part of the CUDA runtime API that the cross-validation fixtures use, for a host compiler.
#pragma once
#include <stddef.h>

#define STAND_IN_RUNTIME_ERRORS(X)             \
  X(cudaSuccess, 0)                            \
  X(cudaErrorInvalidValue, 1)                  \
  X(cudaErrorMemoryAllocation, 2)              \
  X(cudaErrorCudartUnloading, 4)               \
  X(cudaErrorInvalidDevice, 101)               \
  X(cudaErrorDeviceUninitialized, 201)         \
  X(cudaErrorPeerAccessUnsupported, 217)       \
  X(cudaErrorInvalidResourceHandle, 400)       \
  X(cudaErrorIllegalAddress, 700)              \
  X(cudaErrorPeerAccessAlreadyEnabled, 704)    \
  X(cudaErrorHostMemoryAlreadyRegistered, 712) \
  X(cudaErrorHostMemoryNotRegistered, 713)     \
  X(cudaErrorUnknown, 999)

#define STAND_IN_ENUMERATOR(name, number) name = number,
enum cudaError { STAND_IN_RUNTIME_ERRORS(STAND_IN_ENUMERATOR) };
#undef STAND_IN_ENUMERATOR
typedef enum cudaError cudaError_t;

enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2 };
enum { cudaHostRegisterDefault = 0, cudaIpcMemLazyEnablePeerAccess = 1, cudaMemAttachGlobal = 1 };
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
struct cudaIpcMemHandle_t {
  char reserved[64];
};

extern "C" {
cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
const char* cudaGetErrorName(cudaError_t error);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaMalloc(void** pointer, size_t bytes);
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal);
cudaError_t cudaMallocHost(void** pointer, size_t bytes);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaFreeHost(void* pointer);
cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags);
cudaError_t cudaHostUnregister(void* pointer);
cudaError_t cudaMemset(void* pointer, int value, size_t bytes);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer);
cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags);
cudaError_t cudaIpcCloseMemHandle(void* pointer);
cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaEventCreate(cudaEvent_t* event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
}

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  return cudaMalloc(reinterpret_cast<void**>(pointer), bytes);
}

template <class T>
cudaError_t cudaMallocManaged(T** pointer, size_t bytes) {
  return cudaMallocManaged(reinterpret_cast<void**>(pointer), bytes);
}

#define __global__
struct uint3 {
  unsigned x, y, z;
};
extern uint3 threadIdx;
long long clock64();

namespace stand_in {

struct Kernel {
  virtual ~Kernel() = default;
  virtual void run_thread() = 0;
};

// Takes `kernel` over. It runs at the next synchronizing call.
void enqueue(unsigned blocks, unsigned threads, Kernel* kernel);

template <class Call>
struct BoundLaunch {
  unsigned blocks, threads;
  Call call;
};

// The harness rewrites `kernel<<<blocks, threads>>>(arguments)` to `kernel * stand_in::Launch(blocks, threads)(arguments)`,
// which needs no parser and moves no line.
struct Launch {
  unsigned blocks, threads;
  Launch(unsigned block_count, unsigned thread_count) : blocks(block_count), threads(thread_count) {}

  template <class... Arguments>
  auto operator()(Arguments... arguments) const {
    auto call = [=](auto kernel) { kernel(arguments...); };
    return BoundLaunch<decltype(call)>{blocks, threads, call};
  }
};

template <class Function, class Call>
void operator*(Function* function, BoundLaunch<Call> launch) {
  struct Bound : Kernel {
    Function* function;
    Call call;
    Bound(Function* f, Call c) : function(f), call(c) {}
    void run_thread() override { call(function); }
  };
  enqueue(launch.blocks, launch.threads, new Bound(function, launch.call));
}

}  // namespace stand_in
