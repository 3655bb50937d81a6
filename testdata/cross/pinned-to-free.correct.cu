// Pinned memory goes to its own deallocator.
#include "support/fixture.h"

static void stage() {
  void* staging = nullptr;
  MUST(cudaMallocHost(&staging, 256));
  MUST(cudaFreeHost(staging));
}

int main() {
  stage();
  return run_later_code();
}
