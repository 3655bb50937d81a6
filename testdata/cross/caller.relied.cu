// The caller's read of the last error is all that checks the helper's calls.
#include <cuda_runtime.h>
#include <stdlib.h>

int run_later_code();

__global__ void stamp(int* slots) { slots[threadIdx.x] = 1; }

static void fill(int* slots, bool is_fresh) {
  if (is_fresh) cudaMemset(slots, 0, 16);
  stamp<<<1, 4>>>(slots);
}

static void prepare(int* slots) {
  cudaSetDevice(0);
  fill(slots, true);
}

int main(int argument_count, char**) {
  int* slots = nullptr;
  if (cudaMalloc(&slots, 16) != cudaSuccess) abort();
  prepare(slots);
  if (argument_count < 2 && cudaGetLastError() != cudaSuccess) abort();
  cudaFree(slots);
  return run_later_code();
}
