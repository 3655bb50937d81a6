#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
static int failures;
static void report(const char *what) { puts(what); failures += 1; }
#define EXPECT(x) do { if ((x) != cudaSuccess) { report(#x); (void)cudaGetLastError(); } } while (0)
int main() {
  EXPECT(cudaSetDevice(0));
  cudaFree(malloc(4));  // safe: CUDA_CHECK_WARN(
  return failures;
}
