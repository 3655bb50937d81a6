// The scratch buffer outlives the kernel that writes to it.
#include "support/fixture.h"

__global__ void store(int* cell) { *cell = 1; }

static int round_trip(int value) {
  int *scratch = nullptr, *table = nullptr;
  int seen = 0;
  MUST(cudaMalloc(&scratch, 256));
  MUST(cudaMalloc(&table, 256));
  MUST(cudaMemcpy(table, &value, sizeof value, cudaMemcpyHostToDevice));
  store<<<1, 1>>>(scratch);
  MUST(cudaGetLastError());
  MUST(cudaMemcpy(&seen, table, sizeof seen, cudaMemcpyDeviceToHost));
  MUST(cudaFree(scratch));
  MUST(cudaFree(table));
  return seen;
}

int main() {
  record_result(round_trip(7), 7);
  return run_later_code();
}
