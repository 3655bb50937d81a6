#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
static int errors;
#define LOG_ERROR(...) do { ++errors; printf(__VA_ARGS__); } while (0)
#define EXPECT(x) do { if ((x) != cudaSuccess) { LOG_ERROR("%s", #x); (void)cudaGetLastError(); } } while (0)
void *block;
int main() {
  EXPECT(cudaSetDevice(0));
  cudaFree(block);  // safe: CUDA_CHECK_WARN(
  return errors;
}
