#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
struct Verify { ~Verify() { if (cudaGetLastError() != cudaSuccess) exit(3); } };
int main() {
  Verify verify;
  int cell;
  if (cudaMemset(&cell, 0, 4) != cudaSuccess) puts("the fill failed");
  (void)cudaDeviceSynchronize();
}
