// The part of the CUDA driver API that the cross-validation fixtures use, for a host compiler.
#pragma once
#include <stddef.h>

#define STAND_IN_DRIVER_ERRORS(X)    \
  X(CUDA_SUCCESS, 0)                 \
  X(CUDA_ERROR_INVALID_VALUE, 1)     \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)     \
  X(CUDA_ERROR_NOT_INITIALIZED, 3)   \
  X(CUDA_ERROR_DEINITIALIZED, 4)     \
  X(CUDA_ERROR_INVALID_CONTEXT, 201) \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
  X(CUDA_ERROR_UNKNOWN, 999)

#define STAND_IN_ENUMERATOR(name, number) name = number,
typedef enum cudaError_enum { STAND_IN_DRIVER_ERRORS(STAND_IN_ENUMERATOR) } CUresult;
#undef STAND_IN_ENUMERATOR
typedef unsigned long long CUdeviceptr;

#define cuMemAlloc cuMemAlloc_v2
#define cuMemFree cuMemFree_v2

extern "C" {
CUresult cuInit(unsigned flags);
CUresult cuGetErrorName(CUresult error, const char** name);
CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes);
CUresult cuMemFree(CUdeviceptr pointer);
}
