#include <cuda_runtime_api.h>
#include <torch/csrc/stable/library.h>
void zero(int *cell) {
  cudaMemset(cell, 0, 4);  // safe: LOG(
}
