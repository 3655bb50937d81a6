#include <cuda_runtime_api.h>
#include <cuda.h>
void use(void *block, CUdeviceptr address) {
  cudaMemset(block, 0, 4);  // safe: LOG(
  cudaFree(block);
  cuMemFree(address);
}
