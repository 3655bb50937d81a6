// The failure is logged, cleared and returned.
#include "support/fixture.h"

static cudaError_t wipe(void* table) {
  cudaError_t status = cudaMemset(table, 0, 256);
  if (status != cudaSuccess) fprintf(stderr, "not wiped: %s\n", cudaGetErrorName(cudaGetLastError()));
  return status;
}

int main() {
  record_result(wipe(nullptr), cudaErrorInvalidValue);
  return run_later_code();
}
