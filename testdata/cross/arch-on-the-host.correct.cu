// The host asks the device for its compute capability.
#include "support/fixture.h"

static int tile_size() {
  int major = 0;
  MUST(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  return major >= 5 ? 128 : 32;
}

int main() {
  // Every GPU that CUDA 12 supports has compute capability 5.0 or more.
  record_result(tile_size(), 128);
  return run_later_code();
}
