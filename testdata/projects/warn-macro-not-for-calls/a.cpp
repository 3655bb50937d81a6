#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#define SHRUG(x) do { cudaError_t e_ = (x); if (e_ != cudaSuccess) { puts(#x); (void)cudaGetLastError(); } } while (0)
void run() {
  int cell;
  SHRUG(cudaSetDevice(0));
  cudaMemset(&cell, 0, 4);  // safe: LOG(
  cudaFree(malloc(4));  // safe: SHRUG(
}
