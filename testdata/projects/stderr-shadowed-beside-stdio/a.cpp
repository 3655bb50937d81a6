#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
void summarise(void *samples, double mean, double stderr) { cudaFree(samples); }
