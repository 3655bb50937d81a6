// Pinned memory is freed twice. The file reaches a warn-only macro, so the fix uses that one.
#include "support/fixture.h"
#include "support/warn.h"

static void release(void* staging) {
  if (staging) cudaFreeHost(staging);  // expect: unchecked-cleanup
}

int main() {
  void* staging = nullptr;
  MUST(cudaMallocHost(&staging, 256));
  release(staging);
  release(staging);  // cudacheck: ignore[double-free] makes the release fail
  return run_later_code();
}
