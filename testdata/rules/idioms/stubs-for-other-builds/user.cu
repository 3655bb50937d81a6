// A build without a GPU has a header of stubs in place of the checks.
#ifdef WITH_ACCELERATOR
#include "checks.h"
#else
#include "stubs.h"
#endif

void wipe(float* cells) {
  MUST(cudaMemset(cells, 0, 64));
  HOPE(cudaMemset(cells, 0, 64));  // expect: call-in-assert
}
