// A kernel writes through a null pointer. The failure is reported and cleared, and the context stays lost.
#include "support/fixture.h"
#include "support/warn.h"

__global__ void store(int* cell) { *cell = 1; }

static void finish_with(void* buffer) {
  WARN(cudaDeviceSynchronize());
  WARN(cudaFree(buffer));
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
