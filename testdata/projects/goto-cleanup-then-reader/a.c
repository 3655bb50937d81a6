#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
static int setup(void) {
  void *block = 0;
  int result = 0;
  if (cudaMalloc(&block, 4) != cudaSuccess) { result = -1; goto done; }
  (void)cudaMemset(block, 0, 4);
done:
  (void)cudaFree(block);
  return result;
}
int main(void) { return setup() ? (int)cudaGetLastError() : 0; }
