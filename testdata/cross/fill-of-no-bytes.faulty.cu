// The value and the size are swapped, so the fill succeeds and writes nothing.
#include "support/fixture.h"

static void clear(int* cells, int count) {
  MUST(cudaMemset(cells, count * sizeof(int), 0));  // expect: wrong-argument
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
