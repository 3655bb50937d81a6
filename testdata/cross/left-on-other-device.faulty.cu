// The early return leaves the caller's thread on the owner's device.
#include "support/fixture.h"

static void release_on(int owner, void* buffer) {
  int previous = 0;
  MUST(cudaGetDevice(&previous));
  MUST(cudaSetDevice(owner));
  if (!buffer) return;  // expect: device-not-restored
  MUST(cudaFree(buffer));
  MUST(cudaSetDevice(previous));
}

int main() {
  int device = -1;
  release_on(1, nullptr);
  MUST(cudaGetDevice(&device));
  record_result(device, 0);
  return run_later_code();
}
