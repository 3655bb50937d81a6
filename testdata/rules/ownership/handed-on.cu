// The resource leaves the function through a container, a callback or a parameter.
#include <cuda_runtime.h>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <thread>
#include <vector>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

struct Job { void* input; size_t bytes; };
void submit(Job job);
void defer(std::function<void()> action);

static std::vector<void*> live_blocks;
static void track(void* block) { live_blocks.push_back(block); }
static void track_if_large(void* block, size_t bytes) {
  if (bytes > 4096) track(block);
  else MUST(cudaFree(block));
}
static float* as_floats(void* block) { return static_cast<float*>(block); }
static void zero(void* block, size_t bytes) { MUST(cudaMemset(block, 0, bytes)); }
static void prepare(void* block, size_t bytes) { zero(block, bytes); }

void into_a_map(std::map<int, cudaStream_t>& streams, int key) {
  cudaStream_t stream;
  MUST(cudaStreamCreate(&stream));
  streams[key] = stream;
}

void into_a_registry(size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  track_if_large(block, bytes);
}

void into_an_aggregate(size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  submit({block, bytes});
}

void into_a_callback(size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  defer([block] { MUST(cudaFree(block)); });
  zero(block, bytes);
}

void into_a_thread(size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  std::thread(track, block).detach();
}

static void CUDART_CB on_done(void* block) { track(block); }

void into_a_host_function(cudaStream_t stream, size_t bytes) {
  void* staging = nullptr;
  MUST(cudaMallocHost(&staging, bytes));
  MUST(cudaLaunchHostFunc(stream, on_done, staging));
}

void into_an_integer(uintptr_t* handle, size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  *handle = reinterpret_cast<uintptr_t>(block);
}

float* through_a_helper_that_returns_it(size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  return as_floats(block);
}

Job in_a_returned_struct(size_t bytes) {
  Job job;
  MUST(cudaMalloc(&job.input, bytes));
  job.bytes = bytes;
  return job;
}

__device__ float* lookup_table;

// The copy takes the pointer itself, not what it points to.
void into_a_device_symbol(size_t bytes) {
  float* table = nullptr;
  MUST(cudaMalloc(&table, bytes));
  MUST(cudaMemcpyToSymbol(lookup_table, &table, sizeof table));
}

void only_lent_twice_over(size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));  // expect: missing-free
  prepare(block, bytes);
}
