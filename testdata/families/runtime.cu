#include <cuda_runtime.h>

void finish(void* buffer) {
  cudaMemset(buffer, 0, 4);  // expect: unchecked-call
  cudaFree(buffer);  // expect: unchecked-cleanup
}
