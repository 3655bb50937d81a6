// No call fails. The kernel overwrites the table, which got the address of the freed buffer.
#include "support/fixture.h"

__global__ void store(int* cell) { *cell = 1; }

static int round_trip(int value) {
  int *scratch = nullptr, *table = nullptr;
  int seen = 0;
  MUST(cudaMalloc(&scratch, 256));
  MUST(cudaFree(scratch));
  MUST(cudaMalloc(&table, 256));
  MUST(cudaMemcpy(table, &value, sizeof value, cudaMemcpyHostToDevice));
  store<<<1, 1>>>(scratch);  // expect: use-after-free
  MUST(cudaGetLastError());
  MUST(cudaMemcpy(&seen, table, sizeof seen, cudaMemcpyDeviceToHost));
  MUST(cudaFree(table));
  return seen;
}

int main() {
  record_result(round_trip(7), 7);
  return run_later_code();
}
