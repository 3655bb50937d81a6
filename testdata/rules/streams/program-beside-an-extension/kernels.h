#pragma once
#ifdef WITH_TORCH
#include <ATen/cuda/CUDAContext.h>
#endif
__global__ void blend(float* cells);
