// Prints the GPU and the CUDA version, or why the cross-validation cannot run here.
#include <cuda_runtime.h>
#include <stdio.h>

int main() {
  cudaDeviceProp device;
  cudaError_t status = cudaGetDeviceProperties(&device, 0);
  if (status != cudaSuccess) {
    fprintf(stderr, "the CUDA runtime finds no usable device: %s\n", cudaGetErrorName(status));
    return 1;
  }
  if (!device.concurrentManagedAccess) {
    fprintf(stderr, "%s reports concurrentManagedAccess = 0, and the fixtures expect 1\n", device.name);
    return 1;
  }
  printf("%s, CUDA %d.%d\n", device.name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
  return 0;
}
