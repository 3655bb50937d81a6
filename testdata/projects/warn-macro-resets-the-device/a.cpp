#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#define RECOVER(x) do { if ((x) != cudaSuccess) { puts(#x); (void)cudaGetLastError(); (void)cudaDeviceReset(); } } while (0)
void drop(void *block) {
  RECOVER(cudaSetDevice(0));
  cudaFree(block);  // safe: CUDA_CHECK_WARN(
}
