// The first status is overwritten before anything reads it.
#include "support/fixture.h"

static void reset(void* table) {
  cudaError_t status = cudaMemset(table, 0, 256);  // expect: unread-status
  status = cudaDeviceSynchronize();
  if (status != cudaSuccess) {
    (void)cudaGetLastError();
    fprintf(stderr, "not reset: %s\n", cudaGetErrorName(status));
  }
}

int main() {
  reset(nullptr);
  return run_later_code();
}
