// Each copy names the direction that its operands have.
#include "support/fixture.h"
#include "support/warn.h"

static int round_trip(int value) {
  int* cell = nullptr;
  int seen = 0;
  MUST(cudaMalloc(&cell, sizeof value));
  MUST(cudaMemcpy(cell, &value, sizeof value, cudaMemcpyHostToDevice));
  WARN(cudaMemcpy(&seen, cell, sizeof seen, cudaMemcpyDeviceToHost));
  MUST(cudaFree(cell));
  return seen;
}

int main() {
  record_result(round_trip(7), 7);
  return run_later_code();
}
