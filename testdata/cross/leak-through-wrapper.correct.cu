// The allocation and the release are both behind functions of the project's own.
#include "support/fixture.h"

static void allocate(void** block, size_t bytes) { MUST(cudaMalloc(block, bytes)); }
static void release(void* block) { MUST(cudaFree(block)); }

static void warm_up(size_t bytes) {
  void* scratch = nullptr;
  allocate(&scratch, bytes);
  MUST(cudaMemset(scratch, 0, bytes));
  release(scratch);
}

int main() {
  warm_up(256);
  return run_later_code();
}
