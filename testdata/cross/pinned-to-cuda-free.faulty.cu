// The device deallocator refuses pinned memory, which stays allocated.
#include "support/fixture.h"
#include "support/warn.h"

static void stage() {
  void* staging = nullptr;
  MUST(cudaMallocHost(&staging, 256));
  WARN(cudaFree(staging));  // expect: mismatched-free
}

int main() {
  stage();
  return run_later_code();
}
