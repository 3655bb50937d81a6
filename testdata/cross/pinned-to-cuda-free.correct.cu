// Pinned memory goes to its own deallocator.
#include "support/fixture.h"
#include "support/warn.h"

static void stage() {
  void* staging = nullptr;
  MUST(cudaMallocHost(&staging, 256));
  WARN(cudaFreeHost(staging));
}

int main() {
  stage();
  return run_later_code();
}
