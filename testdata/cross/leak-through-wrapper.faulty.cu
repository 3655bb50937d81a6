// The allocation is behind a function of the project's own, and nothing releases it.
#include "support/fixture.h"

static void allocate(void** block, size_t bytes) { MUST(cudaMalloc(block, bytes)); }

static void warm_up(size_t bytes) {
  void* scratch = nullptr;
  allocate(&scratch, bytes);  // expect: missing-free
  MUST(cudaMemset(scratch, 0, bytes));
}

int main() {
  warm_up(256);
  return run_later_code();
}
