// Each buffer is freed once.
#include "support/fixture.h"
#include "support/warn.h"

static int round_trip(int value) {
  void *scratch = nullptr, *table = nullptr;
  int seen = 0;
  MUST(cudaMalloc(&scratch, 256));
  MUST(cudaFree(scratch));
  MUST(cudaMalloc(&table, 256));
  MUST(cudaMemcpy(table, &value, sizeof value, cudaMemcpyHostToDevice));
  WARN(cudaMemcpy(&seen, table, sizeof seen, cudaMemcpyDeviceToHost));
  WARN(cudaFree(table));
  return seen;
}

int main() {
  record_result(round_trip(7), 7);
  return run_later_code();
}
