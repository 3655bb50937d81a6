#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
static void finish() { if (cudaGetLastError() != cudaSuccess) exit(3); }
int main() {
  int to, from = 4;
  if (cudaMemcpy(&to, &from, 4, cudaMemcpyDeviceToHost) != cudaSuccess) puts("the copy failed");
  (void)cudaDeviceSynchronize();
  finish();
}
