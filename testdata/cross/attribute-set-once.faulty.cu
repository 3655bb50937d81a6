// Only the first device gets the larger limit of shared memory, so the second refuses the launch.
#include "support/fixture.h"
#include "support/warn.h"

const int kBytes = 64 << 10;

__global__ void tile() {}

static bool launch_on(int device) {
  MUST(cudaSetDevice(device));
  static bool ready = false;
  if (!ready) {
    const cudaFuncAttribute limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
    MUST(cudaFuncSetAttribute(tile, limit, kBytes));  // expect: once-for-all-devices
    ready = true;
  }
  tile<<<1, 32, kBytes>>>();
  cudaError_t status = cudaGetLastError();
  WARN(status);
  return status == cudaSuccess;
}

int main() {
  int launches = 0;
  for (int device = 0; device < 2; ++device) launches += launch_on(device);
  record_result(launches, 2);
  return run_later_code();
}
