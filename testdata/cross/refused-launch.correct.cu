// The launch is refused, and its own check says so.
#include "support/fixture.h"
#include "support/warn.h"

__global__ void stamp(int* slots) { slots[threadIdx.x] = 1; }

static void stamp_all(int* slots, int count) {
  stamp<<<1, count>>>(slots);
  WARN(cudaGetLastError());
  MUST(cudaDeviceSynchronize());
}

int main() {
  int* slots = nullptr;
  MUST(cudaMalloc(&slots, 4096 * sizeof(int)));
  stamp_all(slots, 4096);
  MUST(cudaFree(slots));
  return run_later_code();
}
