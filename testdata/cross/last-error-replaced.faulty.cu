// One read of the last error serves two calls. Both fail, and the second error replaces the first.
#include "support/fixture.h"

static void prepare(void* table, int device) {
  cudaSetDevice(device);  // expect: status-via-last-error
  cudaMemset(table, 0, 256);  // expect: status-via-last-error
  cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) fprintf(stderr, "not prepared: %s\n", cudaGetErrorName(status));
}

int main() {
  MUST(cudaSetDevice(0));
  prepare(nullptr, 1000);
  return run_later_code();
}
