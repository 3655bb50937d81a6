// A second free fails in silence, and the next launch check takes the blame.
#include "support/fixture.h"

static void release(void* buffer) {
  cudaFree(buffer);  // expect: unchecked-cleanup
}

int main() {
  void* buffer = nullptr;
  MUST(cudaMalloc(&buffer, 256));
  release(buffer);
  release(buffer);  // cudacheck: ignore[double-free] makes the release fail
  return run_later_code();
}
