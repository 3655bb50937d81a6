#include <cudss.h>

void finish(cudssHandle_t handle, cudaStream_t stream) {
  cudssSetStream(handle, stream);  // expect: unchecked-call
  cudssDestroy(handle);  // expect: unchecked-cleanup
}
