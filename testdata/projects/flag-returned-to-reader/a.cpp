#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
static bool fetch() {
  int to, from = 4;
  bool ok = true;
  if (cudaMemcpy(&to, &from, 4, cudaMemcpyDeviceToHost) != cudaSuccess) ok = false;
  (void)cudaDeviceSynchronize();
  return ok;
}
int main() {
  if (!fetch()) return cudaGetLastError();
}
