// Each status is read before the next one is stored.
#include "support/fixture.h"

static void reset(void* table) {
  cudaError_t status = cudaMemset(table, 0, 256);
  if (status == cudaSuccess) status = cudaDeviceSynchronize();
  if (status != cudaSuccess) {
    (void)cudaGetLastError();
    fprintf(stderr, "not reset: %s\n", cudaGetErrorName(status));
  }
}

int main() {
  reset(nullptr);
  return run_later_code();
}
