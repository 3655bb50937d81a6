#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#define OR_FAIL(x) do { if ((x) != cudaSuccess) goto fail; } while (0)
int fill(int *cell) {
  OR_FAIL(cudaSetDevice(0));
  {
    auto again = [&] { cudaMemset(cell, 0, 4); };  // safe: LOG(
    again();
  }
  return 0;
fail:
  cudaDeviceSynchronize();
  return 1;
}
int early(int *cell) {
  cudaMemset(cell, 0, 4);  // safe: LOG(
  int result = 0;
  OR_FAIL(cudaSetDevice(0));
  return result;
fail:
  return 1;
}
