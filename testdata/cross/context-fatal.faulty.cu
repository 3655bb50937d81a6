// A kernel writes through a null pointer. A check can report that, but no clear brings the context back.
#include "support/fixture.h"

__global__ void store(int* cell) { *cell = 1; }

static void finish_with(void* buffer) {
  cudaDeviceSynchronize();  // expect: unchecked-call
  cudaFree(buffer);  // expect: unchecked-cleanup
}

int main() {
  void* buffer = nullptr;
  int* nowhere = nullptr;
  MUST(cudaMalloc(&buffer, 256));
  store<<<1, 1>>>(nowhere);
  MUST(cudaGetLastError());
  finish_with(buffer);
  return run_later_code();
}
