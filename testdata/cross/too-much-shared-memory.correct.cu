// The kernel's limit of shared memory is raised before the launch.
#include "support/fixture.h"
#include "support/warn.h"

__global__ void tile() {}

int main() {
  const int bytes = 48 * 1024 + 1;
  MUST(cudaFuncSetAttribute(tile, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  tile<<<1, 32, bytes>>>();
  cudaError_t status = cudaGetLastError();
  WARN(status);
  record_result(status == cudaSuccess, true);
  return run_later_code();
}
