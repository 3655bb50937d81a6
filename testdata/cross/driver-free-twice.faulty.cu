// A failed driver call records no last error, so nothing ever shows it.
#include "support/driver.h"
#include "support/fixture.h"

static void release(CUdeviceptr buffer) {
  cuMemFree(buffer);  // expect: unchecked-cleanup
}

int main() {
  CUdeviceptr buffer = 0;
  MUST(cudaSetDevice(0));
  DRIVER_MUST(cuMemAlloc(&buffer, 256));
  release(buffer);
  release(buffer);  // cudacheck: ignore[double-free] makes the release fail
  return run_later_code();
}
