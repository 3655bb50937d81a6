// The number of blocks is given as the size of a block. Past 1,024, the launch is refused.
#include "support/fixture.h"
#include "support/warn.h"

__global__ void stamp(int* slots, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) slots[index] = 1;
}

static void stamp_all(int* slots, int count) {
  const int threads = 256;
  const int blocks = (count + threads - 1) / threads;
  stamp<<<threads, blocks>>>(slots, count);  // expect: invalid-launch
  WARN(cudaGetLastError());
}

int main() {
  const int count = 300000;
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
