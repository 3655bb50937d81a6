// Without concurrent managed access, even memory that the kernel was not given is out of the host's reach.
#include "support/fixture.h"

__global__ void answer(int* cell) { *cell = 42; }

static int compute() {
  int *cell = nullptr, *tag = nullptr;
  MUST(cudaMallocManaged(&cell, sizeof(int)));
  MUST(cudaMallocManaged(&tag, sizeof(int)));
  answer<<<1, 1>>>(cell);
  MUST(cudaGetLastError());
  *tag = 1;  // expect: managed-access-before-sync
  MUST(cudaDeviceSynchronize());
  int sum = *cell + *tag;
  MUST(cudaFree(tag));
  MUST(cudaFree(cell));
  return sum;
}

int main() {
  record_result(compute(), 43);
  return run_later_code();
}
