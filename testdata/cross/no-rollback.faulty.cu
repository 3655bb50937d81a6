// The second allocation fails, and the early return loses the first.
#include "support/fixture.h"

static bool process(size_t scratch_bytes) {
  void *input = nullptr, *scratch = nullptr;
  MUST(cudaMalloc(&input, 256));  // expect: missing-free
  cudaError_t status = cudaMalloc(&scratch, scratch_bytes);
  if (status != cudaSuccess) {
    (void)cudaGetLastError();
    fprintf(stderr, "no scratch space: %s\n", cudaGetErrorName(status));
    return false;
  }
  MUST(cudaFree(scratch));
  MUST(cudaFree(input));
  return true;
}

int main() {
  if (!process(kTooMuch)) process(256);
  return run_later_code();
}
