// A stand-in for the CUDA runtime and driver that models how errors are returned, recorded and cleared.
// It serves one thread. The GPU test holds it to the real runtime, call by call.
//
// The environment describes the machine:
//   STAND_IN_DEVICES=2                      the number of devices (1)
//   STAND_IN_CONCURRENT_MANAGED_ACCESS=0    managed memory faults on the host while a kernel is in flight (1)
//   STAND_IN_FAIL=cudaFree=1,cudaMemset=999 the first call of each named runtime function fails with that code
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cuda.h"
#include "cuda_runtime.h"

uint3 threadIdx;

namespace {

[[noreturn]] void give_up(const char* reason) {
  fprintf(stderr, "stand-in runtime: %s\n", reason);
  _exit(99);
}

int setting(const char* name, int fallback) {
  const char* value = getenv(name);
  return value ? atoi(value) : fallback;
}

// Standard containers would triple the time that this file takes to compile.
template <class T>
struct List {
  static constexpr int kCapacity = 64;
  T items[kCapacity];
  int size = 0;

  T* begin() { return items; }
  T* end() { return items + size; }
  void add(T item) {
    if (size == kCapacity) give_up("a table is full");
    items[size++] = item;
  }
  void remove(T* item) { *item = items[--size]; }
};

// Memory

enum Kind { kDevice = 1, kManaged = 2, kPinned = 4, kRegistered = 8, kImported = 16, kStream = 32, kEvent = 64 };

struct Resource {
  char* base;
  size_t bytes;
  Kind kind;
};
List<Resource> resources;

// Mapped before `main`, so that forked processes share it and an IPC handle gives the exporter's very bytes.
constexpr size_t kArenaBytes = size_t{64} << 20;
char* const arena = static_cast<char*>(mmap(nullptr, kArenaBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

template <class Handle>
cudaError_t acquire(Handle* handle, size_t bytes, Kind kind) {
  if (arena == MAP_FAILED) give_up("cannot map the arena");
  if (bytes > kArenaBytes) return cudaErrorMemoryAllocation;
  // The arena's first word counts the bytes in use. A spare page in front of each allocation keeps that word apart.
  size_t page = sysconf(_SC_PAGESIZE);
  size_t taken = page + (bytes + page - 1) / page * page;
  size_t offset = __atomic_fetch_add(reinterpret_cast<size_t*>(arena), taken, __ATOMIC_SEQ_CST);
  if (offset + taken > kArenaBytes) return cudaErrorMemoryAllocation;
  resources.add({arena + offset + page, bytes, kind});
  *handle = reinterpret_cast<Handle>(arena + offset + page);
  return cudaSuccess;
}

Resource* holding(const void* pointer, size_t bytes, int kinds) {
  const char* start = static_cast<const char*>(pointer);
  for (Resource& resource : resources) {
    if ((resource.kind & kinds) && start >= resource.base && start + bytes <= resource.base + resource.bytes) return &resource;
  }
  return nullptr;
}

cudaError_t release(void* pointer, int kinds, cudaError_t otherwise = cudaErrorInvalidValue) {
  Resource* resource = holding(pointer, 1, kinds);
  if (!resource || resource->base != pointer) return otherwise;
  resources.remove(resource);
  return cudaSuccess;
}

void protect_managed_memory(int protection) {
  if (setting("STAND_IN_CONCURRENT_MANAGED_ACCESS", 1)) return;
  for (Resource& resource : resources) {
    if (resource.kind == kManaged && mprotect(resource.base, resource.bytes, protection) != 0) give_up("mprotect failed");
  }
}

// Errors

cudaError_t last_error = cudaSuccess;
cudaError_t fatal_error = cudaSuccess;
bool driver_started = false;
bool has_context = false;
int current_device = 0;

cudaError_t injected_failure(const char* function) {
  static char* plan = strdup(getenv("STAND_IN_FAIL") ? getenv("STAND_IN_FAIL") : "");
  size_t length = strlen(function);
  for (char* entry = plan; (entry = strstr(entry, function)); entry += length) {
    if (entry[length] != '=') continue;
    entry[0] = '-';  // Spent: the next call succeeds.
    return static_cast<cudaError_t>(atoi(entry + length + 1));
  }
  return cudaSuccess;
}

// A failure is returned and recorded. A success leaves the recorded error alone.
template <class Action>
cudaError_t runtime_call(const char* function, Action action) {
  driver_started = has_context = true;
  cudaError_t status = fatal_error;
  if (status == cudaSuccess) status = injected_failure(function);
  if (status == cudaSuccess) status = action();
  if (status != cudaSuccess) last_error = status;
  return status;
}

// The driver records nothing. The codes that `action` can give have the same numbers in both families.
template <class Action>
CUresult driver_call(Action action) {
  if (!driver_started) return CUDA_ERROR_NOT_INITIALIZED;
  if (!has_context) return CUDA_ERROR_INVALID_CONTEXT;
  return static_cast<CUresult>(fatal_error != cudaSuccess ? fatal_error : action());
}

// Kernels

struct InFlight {
  unsigned blocks, threads;
  stand_in::Kernel* kernel;
};
List<InFlight> in_flight;
sigjmp_buf kernel_fault;

void run_kernels() {
  for (InFlight& launch : in_flight) {
    for (unsigned thread = 0; thread < launch.blocks * launch.threads; ++thread) {
      threadIdx.x = thread % launch.threads;
      launch.kernel->run_thread();
    }
  }
}

// Kernels run as late as they may, so that a missing synchronize always shows.
cudaError_t synchronize() {
  protect_managed_memory(PROT_READ | PROT_WRITE);
  auto previous_handler = signal(SIGSEGV, [](int) { siglongjmp(kernel_fault, 1); });
  if (sigsetjmp(kernel_fault, 1) == 0) {
    run_kernels();
  } else {
    fatal_error = cudaErrorIllegalAddress;
  }
  signal(SIGSEGV, previous_handler);
  for (InFlight& launch : in_flight) delete launch.kernel;
  in_flight.size = 0;
  return fatal_error;
}

template <class Action>
cudaError_t synchronizing_call(const char* function, Action action) {
  return runtime_call(function, [&] { return synchronize() != cudaSuccess ? fatal_error : action(); });
}

bool is_device(int device) { return device >= 0 && device < setting("STAND_IN_DEVICES", 1); }

}  // namespace

void stand_in::enqueue(unsigned blocks, unsigned threads, Kernel* kernel) {
  cudaError_t status = runtime_call("cudaLaunchKernel", [&] {
    if (blocks == 0 || threads == 0 || threads > 1024) return cudaErrorInvalidValue;
    in_flight.add({blocks, threads, kernel});
    protect_managed_memory(PROT_NONE);
    return cudaSuccess;
  });
  if (status != cudaSuccess) delete kernel;
}

long long clock64() {
  static long long cycles = 0;
  return cycles += 1000000;
}

cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaGetLastError() {
  cudaError_t recorded = last_error;
  last_error = cudaSuccess;
  return recorded;
}

#define NAME_CASE(name, number) \
  case name:                    \
    return #name;

const char* cudaGetErrorName(cudaError_t error) {
  switch (error) { STAND_IN_RUNTIME_ERRORS(NAME_CASE) }
  return "unrecognized error code";
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = [&]() -> const char* {
    switch (error) { STAND_IN_DRIVER_ERRORS(NAME_CASE) }
    return nullptr;
  }();
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call(__func__, [&] {
    *device = current_device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call(__func__, [&] {
    if (!is_device(device)) return cudaErrorInvalidDevice;
    current_device = device;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  struct Link {
    int from, to;
  };
  static List<Link> links;
  return runtime_call(__func__, [&] {
    if (!is_device(peer)) return cudaErrorInvalidDevice;
    if (peer == current_device) return cudaErrorPeerAccessUnsupported;
    for (Link& link : links) {
      if (link.from == current_device && link.to == peer) return cudaErrorPeerAccessAlreadyEnabled;
    }
    links.add({current_device, peer});
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() { return runtime_call(__func__, synchronize); }

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return runtime_call(__func__, [&] { return acquire(pointer, bytes, kDevice); });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return runtime_call(__func__, [&] { return acquire(pointer, bytes, kManaged); });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return runtime_call(__func__, [&] { return acquire(pointer, bytes, kPinned); });
}

cudaError_t cudaFree(void* pointer) {
  return synchronizing_call(__func__, [&] { return pointer ? release(pointer, kDevice | kManaged) : cudaSuccess; });
}

cudaError_t cudaFreeHost(void* pointer) {
  return synchronizing_call(__func__, [&] { return pointer ? release(pointer, kPinned) : cudaSuccess; });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return runtime_call(__func__, [&] {
    if (holding(pointer, 1, kRegistered)) return cudaErrorHostMemoryAlreadyRegistered;
    resources.add({static_cast<char*>(pointer), bytes, kRegistered});
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return runtime_call(__func__, [&] { return release(pointer, kRegistered, cudaErrorHostMemoryNotRegistered); });
}

cudaError_t cudaMemset(void* pointer, int value, size_t bytes) {
  return synchronizing_call(__func__, [&] {
    if (!holding(pointer, bytes, kDevice | kManaged | kImported)) return cudaErrorInvalidValue;
    memset(pointer, value, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return synchronizing_call(__func__, [&] {
    const void* on_device = kind == cudaMemcpyHostToDevice ? to : from;
    if (!holding(on_device, bytes, kDevice | kManaged | kImported)) return cudaErrorInvalidValue;
    memcpy(to, from, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return runtime_call(__func__, [&] {
    Resource* exported = holding(pointer, 1, kDevice);
    if (!exported) return cudaErrorInvalidValue;
    memcpy(handle->reserved, exported, sizeof *exported);
    return cudaSuccess;
  });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned) {
  return runtime_call(__func__, [&] {
    Resource exported;
    memcpy(&exported, handle.reserved, sizeof exported);
    if (exported.kind != kDevice) return cudaErrorInvalidValue;
    resources.add({exported.base, exported.bytes, kImported});
    *pointer = exported.base;
    return cudaSuccess;
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  return runtime_call(__func__, [&] { return release(pointer, kImported); });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return runtime_call(__func__, [&] { return acquire(stream, 1, kStream); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call(__func__, [&] { return release(stream, kStream, cudaErrorInvalidResourceHandle); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return runtime_call(__func__, [&] { return acquire(event, 1, kEvent); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call(__func__, [&] { return release(event, kEvent, cudaErrorInvalidResourceHandle); });
}

CUresult cuInit(unsigned) {
  driver_started = true;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes) {
  return driver_call([&] { return acquire(pointer, bytes, kDevice); });
}

CUresult cuMemFree(CUdeviceptr pointer) {
  return driver_call([&] { return release(reinterpret_cast<void*>(pointer), kDevice | kManaged); });
}
