#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
void *block;
int main() {
  if (cudaMalloc(&block, 4) != cudaSuccess) block = malloc(4);  // safe: (void)cudaGetLastError();
  (void)cudaMemset(block, 0, 4);
}
void *grab() {
  void *more;
  if (cudaMalloc(&more, 4) != cudaSuccess) return nullptr;  // unsafe: (void)cudaGetLastError();
  return more;
}
