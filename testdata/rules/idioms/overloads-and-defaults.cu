// A body takes fewer arguments than it has parameters only by the defaults of its prototype.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

float* upload(const float* from, float* to, size_t bytes) {
  MUST(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
  return to;
}
float* upload(const float* from, size_t bytes) {
  float* to;
  MUST(cudaMalloc(&to, bytes));
  return upload(from, to, bytes);
}

void two_buffers(const float* from, size_t bytes) {
  float* first = upload(from, bytes);
  float* second = upload(from, bytes);
  MUST(cudaFree(first));
  MUST(cudaFree(second));
}

void drop(float* cells, bool is_quiet = true);
void drop(float* cells, bool is_quiet) { MUST(cudaFree(cells)); }

void one_buffer(const float* from, size_t bytes) {
  float* only = upload(from, bytes);
  drop(only);
  MUST(cudaFree(only));  // expect: double-free
}
