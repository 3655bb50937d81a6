// The copy is made in every build.
#include <assert.h>

#include "support/fixture.h"

static int download(const void* cell) {
  int value = 0;
  MUST(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost));
  assert(value >= 0);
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
