// A second free fails, and the failure is reported and cleared.
#include "support/fixture.h"
#include "support/warn.h"

static void release(void* buffer) {
  WARN(cudaFree(buffer));
}

int main() {
  void* buffer = nullptr;
  MUST(cudaMalloc(&buffer, 256));
  release(buffer);
  release(buffer);  // cudacheck: ignore[double-free] makes the release fail
  return run_later_code();
}
