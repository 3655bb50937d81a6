// The launch asks for one byte more than the 48 KiB that a kernel may have by default.
#include "support/fixture.h"
#include "support/warn.h"

__global__ void tile() {}

int main() {
  const int bytes = 48 * 1024 + 1;
  tile<<<1, 32, bytes>>>();  // expect: invalid-launch
  cudaError_t status = cudaGetLastError();
  WARN(status);
  record_result(status == cudaSuccess, true);
  return run_later_code();
}
