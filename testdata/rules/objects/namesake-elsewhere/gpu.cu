#include <cuda_runtime.h>

#include "gpu.h"

gpu::Timer::~Timer() { (void)cudaEventDestroy(start); (void)cudaGetLastError(); }
