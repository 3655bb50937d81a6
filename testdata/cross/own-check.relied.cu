// The nearest check only logs and clears, so it would hide a failure from the fatal one that follows.
#include "support/fixture.h"
#include "support/warn.h"

static void upload(void* block, int value) {
  WARN(cudaSetDevice(0));
  cudaMemcpy(block, &value, sizeof value, cudaMemcpyHostToDevice);
}

int main() {
  void* block = nullptr;
  MUST(cudaMalloc(&block, 16));
  upload(block, 7);
  MUST(cudaGetLastError());
  cudaFree(block);
  return run_later_code();
}
