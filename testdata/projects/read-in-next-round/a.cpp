#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
int main() {
  int cell;
  for (int round = 0; round < 2; round++) {
    if (cudaPeekAtLastError() != cudaSuccess) return 3;
    if (cudaMemset(&cell, 0, 4) != cudaSuccess) puts("the fill failed");
    (void)cudaDeviceSynchronize();
  }
}
