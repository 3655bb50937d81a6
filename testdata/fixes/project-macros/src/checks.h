#pragma once
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#define GPU_WARN(call) do { \
    cudaError_t e = (call); \
    if (e != cudaSuccess) { fprintf(stderr, "%s\n", cudaGetErrorString(e)); (void)cudaGetLastError(); } \
  } while (0)
#define GPU_CHECK_LAUNCH() do { if (cudaGetLastError() != cudaSuccess) abort(); } while (0)
