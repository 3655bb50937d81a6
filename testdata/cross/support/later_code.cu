// Stands for the unrelated code that runs next: a valid launch with the usual check. It is compiled apart, as a library
// would be. In a fixture's own file, its check would count as the check of that fixture's launches.
#include <cuda_runtime.h>
#include <stdio.h>

static __global__ void innocent_kernel() {}

int run_later_code() {
  innocent_kernel<<<1, 1>>>();
  cudaError_t launch_check = cudaGetLastError();
  cudaError_t after_clear = cudaDeviceSynchronize();
  (void)cudaGetLastError();
  printf("launch check: %s\nafter a clear: %s\n", cudaGetErrorName(launch_check), cudaGetErrorName(after_clear));
  return 0;
}
