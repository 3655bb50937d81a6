#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include "cuda_check_warn.h"
void run() {
  int cell;
  cudaMemset(&cell, 0, 4);  // safe: CUDA_CHECK_LOG(
  CUDA_CHECK_WARN(cudaFree(malloc(4)));
}
