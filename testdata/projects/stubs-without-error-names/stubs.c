#include <cuda_runtime_api.h>
cudaError_t cudaFree(void *block) { return cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return cudaSuccess; }
cudaError_t cudaGetLastError(void) { return cudaSuccess; }
