// The caller recovers from a null result, with the error still recorded.
#include "support/fixture.h"

static void* try_allocate(size_t bytes) {
  void* block = nullptr;
  cudaError_t status = cudaMalloc(&block, bytes);  // expect: uncleared-early-exit
  if (status != cudaSuccess) {
    fprintf(stderr, "no block: %s\n", cudaGetErrorName(status));
    return nullptr;
  }
  return block;
}

int main() {
  void* block = try_allocate(kTooMuch);
  if (!block) block = try_allocate(256);
  MUST(cudaFree(block));
  return run_later_code();
}
