// Allocators behind functions, templates and macros.
#include <cuda_runtime.h>
#include <cstdlib>
#include <map>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)
#define DEVICE_NEW(pointer, count) MUST(cudaMalloc((void**)&(pointer), (count) * sizeof(*(pointer))))

template <class T>
T* device_array(size_t count) {
  T* block = nullptr;
  MUST(cudaMalloc(&block, count * sizeof(T)));
  return block;
}

template <class T>
void device_delete(T* block) { MUST(cudaFree(block)); }

static void open_stream(cudaStream_t& stream) { MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)); }

// These two keep what they return, so their callers only borrow it.
static cudaStream_t copy_stream() {
  static cudaStream_t stream = nullptr;
  if (!stream) MUST(cudaStreamCreate(&stream));
  return stream;
}

static std::map<size_t, void*> workspaces;
static void* workspace(size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  workspaces[bytes] = block;
  return block;
}

void borrows(size_t bytes) {
  cudaStream_t stream = copy_stream();
  void* scratch = workspace(bytes);
  MUST(cudaMemsetAsync(scratch, 0, bytes, stream));
}

void balanced(size_t count) {
  float* weights = device_array<float>(count);
  float* biases;
  DEVICE_NEW(biases, count);
  cudaStream_t stream;
  open_stream(stream);
  MUST(cudaMemcpyAsync(biases, weights, count * sizeof(float), cudaMemcpyDeviceToDevice, stream));
  MUST(cudaStreamSynchronize(stream));
  MUST(cudaStreamDestroy(stream));
  device_delete(biases);
  device_delete(weights);
}

void returned_pointer_is_lost(size_t count) {
  float* weights = device_array<float>(count);  // expect: missing-free
  MUST(cudaMemset(weights, 0, count * sizeof(float)));
}

void reference_is_lost(void* data, size_t bytes) {
  cudaStream_t stream;
  open_stream(stream);  // expect: missing-free
  MUST(cudaMemsetAsync(data, 0, bytes, stream));
}

void macro_argument_is_lost(size_t count) {
  float* biases;
  DEVICE_NEW(biases, count);  // expect: missing-free
  MUST(cudaMemset(biases, 0, count * sizeof(float)));
}

void used_after_the_wrapper(size_t count) {
  float* weights = device_array<float>(count);
  device_delete(weights);
  MUST(cudaMemset(weights, 0, count * sizeof(float)));  // expect: use-after-free
}

static float* pinned_array(size_t count) {
  float* block = nullptr;
  MUST(cudaMallocHost(&block, count * sizeof(float)));
  return block;
}

void wrong_deallocator(size_t count) {
  float* staging = pinned_array(count);
  staging[0] = 1;
  MUST(cudaFree(staging));  // expect: mismatched-free
}
