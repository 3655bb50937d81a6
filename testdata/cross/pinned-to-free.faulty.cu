// The C library is handed memory that it never allocated.
#include "support/fixture.h"

static void stage() {
  void* staging = nullptr;
  MUST(cudaMallocHost(&staging, 256));
  free(staging);  // expect: mismatched-free
}

int main() {
  stage();
  return run_later_code();
}
