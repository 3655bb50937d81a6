#pragma once
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) must((call), __LINE__)
inline void must(cudaError_t status, int line) { if (status != cudaSuccess) std::exit(line); }
