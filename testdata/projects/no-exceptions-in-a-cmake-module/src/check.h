#pragma once
#include <cuda_runtime_api.h>
inline void verify(cudaError_t status);
#define VERIFY(x) do { if ((x) != cudaSuccess) throw 1; } while (0)
