// A project's own warn-only macro. A faulty fixture that includes it gets it in its fixes, in place of a generated one.
#pragma once
#include <cuda_runtime.h>
#include <stdio.h>

#define WARN(call) do { \
    cudaError_t warn_status = (call); \
    if (warn_status != cudaSuccess) { \
      (void)cudaGetLastError(); \
      fprintf(stderr, "%s:%d: %s failed: %s (%d)\n", __FILE__, __LINE__, #call, cudaGetErrorName(warn_status), \
              (int)warn_status); \
    } \
  } while (0)
