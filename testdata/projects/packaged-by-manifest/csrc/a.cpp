#include <cuda_runtime_api.h>
void drop(void *block) { cudaFree(block); }  // safe: WARN(
