// The harness builds with NDEBUG, which drops the copy along with the assertion.
#include <assert.h>

#include "support/fixture.h"

static int download(const void* cell) {
  int value = 0;
  assert(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost) == cudaSuccess);  // expect: call-in-assert
  return value;
}

int main() {
  void* cell = nullptr;
  int value = 7;
  MUST(cudaMalloc(&cell, sizeof value));
  MUST(cudaMemcpy(cell, &value, sizeof value, cudaMemcpyHostToDevice));
  record_result(download(cell), value);
  MUST(cudaFree(cell));
  return run_later_code();
}
