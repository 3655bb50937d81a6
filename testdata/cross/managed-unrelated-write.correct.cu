// The host waits for the kernel before it touches any managed memory.
#include "support/fixture.h"

__global__ void answer(int* cell) { *cell = 42; }

static int compute() {
  int *cell = nullptr, *tag = nullptr;
  MUST(cudaMallocManaged(&cell, sizeof(int)));
  MUST(cudaMallocManaged(&tag, sizeof(int)));
  answer<<<1, 1>>>(cell);
  MUST(cudaGetLastError());
  MUST(cudaDeviceSynchronize());
  *tag = 1;
  int sum = *cell + *tag;
  MUST(cudaFree(tag));
  MUST(cudaFree(cell));
  return sum;
}

int main() {
  record_result(compute(), 43);
  return run_later_code();
}
