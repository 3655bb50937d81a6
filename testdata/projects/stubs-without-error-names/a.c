#include <cuda_runtime_api.h>
void *block;
int main(void) {
  cudaSetDevice(0);  // safe: LOG(
  cudaFree(block);  // safe: WARN(
  return 0;
}
