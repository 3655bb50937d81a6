// Pinned memory is freed twice, and the failure is reported and cleared.
#include "support/fixture.h"
#include "support/warn.h"

static void release(void* staging) {
  if (staging) WARN(cudaFreeHost(staging));
}

int main() {
  void* staging = nullptr;
  MUST(cudaMallocHost(&staging, 256));
  release(staging);
  release(staging);  // cudacheck: ignore[double-free] makes the release fail
  return run_later_code();
}
