// Checks for the driver API, which records no last error.
#pragma once
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

inline const char* driver_error_name(CUresult result) {
  const char* name = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS) abort();
  return name;
}

#define DRIVER_MUST(call) do { \
    CUresult must_result = (call); \
    if (must_result != CUDA_SUCCESS) { \
      fprintf(stderr, "set-up failed at line %d: %s\n", __LINE__, driver_error_name(must_result)); \
      exit(3); \
    } \
  } while (0)
