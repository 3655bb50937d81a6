// The host copies the value out of device memory.
#include "support/fixture.h"

static int round_trip(int value) {
  int* cell = nullptr;
  MUST(cudaMalloc(&cell, sizeof value));
  MUST(cudaMemcpy(cell, &value, sizeof value, cudaMemcpyHostToDevice));
  int seen = 0;
  MUST(cudaMemcpy(&seen, cell, sizeof seen, cudaMemcpyDeviceToHost));
  MUST(cudaFree(cell));
  return seen;
}

int main() {
  record_result(round_trip(7), 7);
  return run_later_code();
}
