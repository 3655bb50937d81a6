#include <cudnn.h>

void finish(cudnnHandle_t handle) {
  cudnnSetStream(handle, nullptr);  // expect: unchecked-call
  cudnnDestroy(handle);  // expect: unchecked-cleanup
}
