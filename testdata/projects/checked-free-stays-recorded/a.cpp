#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
void *block;
int main() {
  cudaFree(block);  // safe: LOG(
  return cudaGetLastError();
}
