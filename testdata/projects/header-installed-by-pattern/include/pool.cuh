#pragma once
#include <cuda_runtime_api.h>
inline void drop(void *block) { cudaFree(block); }  // safe: WARN(
