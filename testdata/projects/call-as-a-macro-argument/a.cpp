#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#define TIMED(code) do { code; puts("done"); } while (0)
#define THEN_ZERO(code) ((code), 0)
#define DEFER(code) auto deferred = [&] { code; }
int use(void *block, bool fast) {
  TIMED(cudaMemset(block, 0, 4));
  TIMED(cudaSetDevice(0); cudaDeviceSynchronize());
  DEFER(cudaFree(block));
  fast && cudaMemset(block, 1, 4);
  for (cudaSetDevice(0); fast; cudaDeviceSynchronize()) fast = false;
  return THEN_ZERO(cudaMemset(block, 2, 4)) + ({ cudaSetDevice(0); cudaDeviceSynchronize(); });
}
