// The thread has no context. Decoded as a runtime status, that failure is reported under another error's name.
#include "support/driver.h"
#include "support/fixture.h"

#define REPORT(call) do { \
    cudaError_t status = (cudaError_t)(call); \
    if (status != cudaSuccess) { \
      (void)cudaGetLastError(); \
      fprintf(stderr, "failed: %s\n", cudaGetErrorName(status)); \
    } \
  } while (0)

static void reserve(CUdeviceptr* buffer) {
  REPORT(cuMemAlloc(buffer, 256));  // expect: status-mismatch
}

int main() {
  CUdeviceptr buffer = 0;
  DRIVER_MUST(cuInit(0));
  reserve(&buffer);
  return run_later_code();
}
