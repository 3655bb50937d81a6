// The macro that launches also raises the kernel's limit, on a later line than its name.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)
#define RUN(kibibytes)                                                                      \
  bytes = kibibytes * 1024;                                                                 \
  MUST(cudaFuncSetAttribute(tile, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 * 1024)); \
  tile<<<1, 32, bytes>>>();                                                                 \
  MUST(cudaGetLastError())

__global__ void tile();

void run() {
  int bytes = 0;
  RUN(50);
}
