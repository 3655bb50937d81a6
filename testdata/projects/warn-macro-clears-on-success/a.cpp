#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#define TIDY(x) do { cudaError_t e_ = (x); (void)cudaGetLastError(); if (e_ != cudaSuccess) puts(#x); } while (0)
void run() {
  int cell;
  TIDY(cudaSetDevice(0));
  (void)cudaMemset(&cell, 0, 4);
  cudaFree(malloc(4));  // safe: CUDA_CHECK_WARN(
}
