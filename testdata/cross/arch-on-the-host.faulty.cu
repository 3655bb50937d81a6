// The macro is not defined in host code, so every GPU gets the tile of the oldest.
#include "support/fixture.h"

static int tile_size() {
#if __CUDA_ARCH__ >= 500  // expect: arch-in-host-code
  return 128;
#else
  return 32;
#endif
}

int main() {
  // Every GPU that CUDA 12 supports has compute capability 5.0 or more.
  record_result(tile_size(), 128);
  return run_later_code();
}
