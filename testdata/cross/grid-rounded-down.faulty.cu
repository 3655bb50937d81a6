// The grid is rounded down, so no thread reaches the last elements.
#include "support/fixture.h"
#include "support/warn.h"

__global__ void stamp(int* slots, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) slots[index] = 1;
}

static void stamp_all(int* slots, int count) {
  stamp<<<count / 256, 256>>>(slots, count);  // expect: invalid-launch
  WARN(cudaGetLastError());
}

int main() {
  const int count = 1000;
  int* slots = nullptr;
  int last = 0;
  MUST(cudaMalloc(&slots, count * sizeof(int)));
  MUST(cudaMemset(slots, 0, count * sizeof(int)));
  stamp_all(slots, count);
  MUST(cudaMemcpy(&last, slots + count - 1, sizeof last, cudaMemcpyDeviceToHost));
  record_result(last, 1);
  MUST(cudaFree(slots));
  return run_later_code();
}
