// Success is 0, so the branch for a failure is taken when the allocation succeeds.
#include "support/fixture.h"

static void* try_allocate(size_t bytes) {
  void* block = nullptr;
  if (!cudaMalloc(&block, bytes)) {  // expect: inverted-status
    (void)cudaGetLastError();
    fputs("allocation failed\n", stderr);
    return nullptr;
  }
  return block;
}

int main() {
  void* block = try_allocate(256);
  record_result(block != nullptr, true);
  MUST(cudaFree(block));
  return run_later_code();
}
