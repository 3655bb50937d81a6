// This folder only shares its name with PyTorch's, and getCurrentCUDAStream is only in this comment.
#include <cuda_runtime.h>

#include <cstdlib>

#include "ATen/tensor.h"

__global__ void advance(float* cells);

void step(Grid grid) {
  advance<<<1, 32>>>(grid.cells);
  if (cudaGetLastError() != cudaSuccess) std::abort();
}
