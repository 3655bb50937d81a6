// The launch is refused, and the checked synchronize still succeeds.
#include "support/fixture.h"

__global__ void stamp(int* slots) { slots[threadIdx.x] = 1; }

static void stamp_all(int* slots, int count) {
  stamp<<<1, count>>>(slots);  // expect: unchecked-launch
  MUST(cudaDeviceSynchronize());
}

int main() {
  int* slots = nullptr;
  MUST(cudaMalloc(&slots, 4096 * sizeof(int)));
  stamp_all(slots, 4096);
  MUST(cudaFree(slots));
  return run_later_code();
}
