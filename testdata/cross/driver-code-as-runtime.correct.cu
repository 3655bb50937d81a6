// The thread has no context, and the driver's own decoder says so.
#include "support/driver.h"
#include "support/fixture.h"

#define REPORT(call) do { \
    CUresult result = (call); \
    if (result != CUDA_SUCCESS) fprintf(stderr, "failed: %s\n", driver_error_name(result)); \
  } while (0)

static void reserve(CUdeviceptr* buffer) {
  REPORT(cuMemAlloc(buffer, 256));
}

int main() {
  CUdeviceptr buffer = 0;
  DRIVER_MUST(cuInit(0));
  reserve(&buffer);
  return run_later_code();
}
