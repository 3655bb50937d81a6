// What the parts of the stand-in share. It models the CUDA runtime and driver for one host thread, as far as the
// fixtures use them. The GPU test holds it to the real runtime, call by call.
#pragma once
#include "cuda_runtime.h"

namespace stand_in {

// machine.cpp

[[noreturn]] void give_up(const char* reason);
int device_count();
bool has_concurrent_managed_access();
cudaError_t injected_failure(const char* function);

// Standard containers would triple the time that the stand-in takes to compile.
template <class T>
struct List {
  static constexpr int kCapacity = 64;
  T items[kCapacity] = {};
  int size = 0;

  T* begin() { return items; }
  T* end() { return items + size; }
  void add(T item) {
    if (size == kCapacity) give_up("a table is full");
    items[size++] = item;
  }
  void remove(T* item) { *item = items[--size]; }
};

// errors.cpp

extern cudaError_t fatal_error;
extern bool runtime_started;

// Starts the runtime if need be, and gives the error that keeps any call from running now.
cudaError_t enter_runtime(const char* function);
// A failure becomes the last error. A success leaves the last error alone, and so does `cudaErrorNotReady`.
cudaError_t record(cudaError_t status);
// As on the driver's own thread, which has its own last error and may not call CUDA.
void run_host_function(cudaHostFn_t function, void* data);

template <class Action>
cudaError_t runtime_call(const char* function, Action action) {
  cudaError_t status = enter_runtime(function);
  return record(status == cudaSuccess ? action() : status);
}

// devices.cpp

extern int current_device;

// The most dynamic shared memory that a launch of `kernel` may ask for on the current device.
size_t shared_memory_limit(const void* kernel);

// handles.cpp

bool is_non_blocking(cudaStream_t stream);

// resources.cpp

enum Kind {
  kDevice = 1,
  kManaged = 2,
  kPinned = 4,
  kRegistered = 8,
  kImported = 16,
  kStream = 32,
  kEvent = 64,
  kGraph = 128,
};

struct Resource {
  char* base;
  size_t bytes;
  Kind kind;
  int device;
};

// Gives null when the memory runs out.
char* allocate(size_t bytes, Kind kind);
// Tracks memory that something else allocated.
void adopt(void* base, size_t bytes, Kind kind);
Resource* holding(const void* pointer, size_t bytes, int kinds);
cudaError_t release(void* pointer, int kinds, cudaError_t otherwise = cudaErrorInvalidValue);
// Touching these kinds of memory faults while they are not accessible.
void set_accessible(int kinds, bool accessible);

template <class Handle>
cudaError_t acquire(Handle* handle, size_t bytes, Kind kind) {
  char* base = allocate(bytes, kind);
  if (!base) return cudaErrorMemoryAllocation;
  *handle = reinterpret_cast<Handle>(base);
  return cudaSuccess;
}

// queue.cpp

// Takes `work` over.
cudaError_t enqueue(cudaStream_t stream, Work* work);
// Runs all queued work, and gives the context's fatal error.
cudaError_t synchronize();
// Runs only the work that `stream` is ordered with.
cudaError_t synchronize_stream(cudaStream_t stream);

template <class Action>
cudaError_t after_waiting(Action action) {
  return synchronize() == cudaSuccess ? action() : fatal_error;
}

// capture.cpp

bool is_captured(cudaStream_t stream);
cudaError_t capture_status();
// Fails if a capture is open, and invalidates that capture.
cudaError_t forbid_during_capture();
void abandon_capture(cudaStream_t stream);

template <class Action>
cudaError_t uncapturable_call(const char* function, Action action) {
  return runtime_call(function, [&] {
    cudaError_t status = forbid_during_capture();
    return status == cudaSuccess ? action() : status;
  });
}

}  // namespace stand_in
