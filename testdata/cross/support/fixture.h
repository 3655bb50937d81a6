// Shared by every fixture. What a program tells its user goes to standard error; what the harness measures goes to
// standard output.
#pragma once
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

// For set-up that no fixture means to fail.
#define MUST(call) do { \
    cudaError_t must_status = (call); \
    if (must_status != cudaSuccess) { \
      fprintf(stderr, "set-up failed at line %d: %s\n", __LINE__, cudaGetErrorName(must_status)); \
      exit(3); \
    } \
  } while (0)

// More memory than any GPU has.
const size_t kTooMuch = size_t{1} << 46;

inline void record_result(long actual, long intended) { printf("result: %s\n", actual == intended ? "right" : "wrong"); }

// Defined in later_code.cu.
int run_later_code();
