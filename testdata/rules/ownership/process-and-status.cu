// Forks, static objects and status tests that only resemble the faulty ones.
#include <cuda_runtime.h>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

static int device_count() {
  int count = 0;
  MUST(cudaGetDeviceCount(&count));
  return count;
}

// The first child asks, so the parent has not started CUDA at the second fork.
void asks_in_a_child() {
  if (fork() == 0) _exit(device_count());
  if (fork() == 0) {
    MUST(cudaSetDevice(0));
    _exit(0);
  }
}

void only_the_parent_goes_on() {
  MUST(cudaSetDevice(0));
  pid_t child = fork();
  if (child == 0) {
    std::puts("monitor started");
    _exit(0);
  }
  MUST(cudaDeviceSynchronize());
}

void only_the_child_goes_on() {
  MUST(cudaSetDevice(0));
  pid_t child = fork();  // expect: fork-after-init
  if (child != 0) return;
  MUST(cudaDeviceSynchronize());
}

// A static pointer is not a static object, and a local one dies before the runtime.
struct Scratch {
  void* data = nullptr;
  ~Scratch() { MUST(cudaFree(data)); }
};
static Scratch* current_scratch;

void with_scratch(size_t bytes) {
  Scratch scratch;
  current_scratch = &scratch;
  MUST(cudaMalloc(&scratch.data, bytes));
  current_scratch = nullptr;
}

// CUDA has started by the time this object is made.
struct LateTable {
  void* data = nullptr;
  ~LateTable() { MUST(cudaFree(data)); }
};
LateTable& late_table() {
  MUST(cudaSetDevice(0));
  static LateTable table;
  return table;
}

struct GlobalTable {
  void* data = nullptr;
  ~GlobalTable() { MUST(cudaFree(data)); }  // expect: fatal-check-at-exit
};
static GlobalTable global_table;

void* negation_means_success(size_t bytes) {
  void* block = nullptr;
  if (!cudaMalloc(&block, bytes)) return block;
  (void)cudaGetLastError();
  return nullptr;
}

cudaError_t falls_back(void** block, size_t bytes) {
  if (cudaMalloc(block, bytes) != cudaSuccess) {
    (void)cudaGetLastError();
    std::puts("using managed memory");
    MUST(cudaMallocManaged(block, bytes));
  }
  return cudaSuccess;
}

cudaError_t tolerates_one_code(int peer) {
  cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
  if (status == cudaErrorPeerAccessAlreadyEnabled) {
    (void)cudaGetLastError();
    std::puts("already enabled");
    return cudaSuccess;
  }
  return status;
}
