// Between them, these findings use every part of each output format: levels, paths, fixes and no fix.
#include <cuda_runtime.h>

#include <cassert>

void release(float* buffer) {
  cudaFree(buffer);  // expect: unchecked-cleanup
}

bool pin(void* buffer, size_t bytes) {
  bool pinned = true;
  if (cudaHostRegister(buffer, bytes, 0) != cudaSuccess) {  // expect: uncleared-error
    pinned = false;
  }
  return pinned;
}

void wait(bool is_idle) {
  assert(is_idle || cudaDeviceSynchronize() == cudaSuccess);  // expect: call-in-assert
}
