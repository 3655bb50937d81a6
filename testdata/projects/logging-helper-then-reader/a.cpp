#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
static void note(cudaError_t status) { if (status != cudaSuccess) puts(cudaGetErrorString(status)); }
static void fill(int *cell) { note(cudaMemset(cell, 0, 4)); }
int main() {
  int cell;
  fill(&cell);
  return cudaGetLastError();
}
