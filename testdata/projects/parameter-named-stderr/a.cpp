#include <cuda_runtime_api.h>
// The mean and its standard error.
void summarise(void *samples, double mean, double stderr) { cudaFree(samples); }
