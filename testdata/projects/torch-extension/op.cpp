#include <cuda_runtime_api.h>
#ifndef WITHOUT_OPS
#include <torch/extension.h>
void zero(int *cell) {
  cudaMemset(cell, 0, 4);  // unsafe: C10_CUDA_CHECK(
}
#endif
