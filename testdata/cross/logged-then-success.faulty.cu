// The failure is logged and cleared, and the caller is told that the table was wiped.
#include "support/fixture.h"

static cudaError_t wipe(void* table) {
  cudaError_t status = cudaMemset(table, 0, 256);  // expect: failure-returns-success
  if (status != cudaSuccess) fprintf(stderr, "not wiped: %s\n", cudaGetErrorName(cudaGetLastError()));
  return cudaSuccess;
}

int main() {
  record_result(wipe(nullptr), cudaErrorInvalidValue);
  return run_later_code();
}
