// A kernel writes through a null pointer. The loop takes that failure for unfinished work, and never ends.
#include "support/fixture.h"

__global__ void store(int* cell) { *cell = 1; }

static void await(cudaStream_t stream) {
  while (cudaStreamQuery(stream) != cudaSuccess) {}  // expect: error-as-not-ready
}

int main() {
  int* nowhere = nullptr;
  store<<<1, 1>>>(nowhere);
  MUST(cudaGetLastError());
  await(nullptr);
  return run_later_code();
}
