// A failed driver call is reported. There is no last error to clear.
#include "support/driver.h"
#include "support/fixture.h"

static void release(CUdeviceptr buffer) {
  CUresult result = cuMemFree(buffer);
  if (result != CUDA_SUCCESS) fprintf(stderr, "buffer not released: %s\n", driver_error_name(result));
}

int main() {
  CUdeviceptr buffer = 0;
  MUST(cudaSetDevice(0));
  DRIVER_MUST(cuMemAlloc(&buffer, 256));
  release(buffer);
  release(buffer);  // cudacheck: ignore[double-free] makes the release fail
  return run_later_code();
}
