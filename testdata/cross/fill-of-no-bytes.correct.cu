// The value comes before the size.
#include "support/fixture.h"

static void clear(int* cells, int count) {
  MUST(cudaMemset(cells, 0, count * sizeof(int)));
}

int main() {
  int* cell = nullptr;
  int value = 7;
  MUST(cudaMalloc(&cell, sizeof value));
  MUST(cudaMemcpy(cell, &value, sizeof value, cudaMemcpyHostToDevice));
  clear(cell, 1);
  MUST(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost));
  record_result(value, 0);
  MUST(cudaFree(cell));
  return run_later_code();
}
