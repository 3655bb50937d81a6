// Operators of an extension, each of which makes one call fail. Only PyTorch reads the last error after them.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#define ZERO(cells) do { cudaMemsetAsync(cells, 0, 16); } while (0)

static const size_t too_much = size_t(1) << 46;
int* nowhere = nullptr;
void* block = nullptr;

__global__ void idle() {}

extern "C" void discards_a_copy() {
  int value = 0;
  cudaMemcpy(nowhere, &value, sizeof value, cudaMemcpyHostToDevice);
}

extern "C" void discards_in_a_macro() { ZERO(nowhere); }

extern "C" void discards_before_a_free() {
  cudaMemset(nowhere, 0, 16);
  cudaFree(block);
}

extern "C" void returns_early() {
  if (cudaMalloc(&block, too_much) != cudaSuccess) return;
  (void)cudaMemset(block, 0, 16);
}

extern "C" void launches_too_many_threads() { idle<<<1, 4096>>>(); }

extern "C" void falls_back() {
  if (cudaMalloc(&block, too_much) != cudaSuccess) block = malloc(16);
}

extern "C" void frees_a_bad_pointer() { cudaFree(nowhere + 4); }

// It comes last, so that no fix above can take it for the project's check.
#define LOGGED(call) do { cudaError_t e = (call); if (e != cudaSuccess) fputs(cudaGetErrorName(e), stderr); } while (0)

extern "C" void logs_through_a_macro() { LOGGED(cudaMemset(nowhere, 0, 16)); }
