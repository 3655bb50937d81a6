#include <cusolverDn.h>

void finish(cusolverDnHandle_t handle) {
  cusolverDnSetStream(handle, nullptr);  // expect: unchecked-call
  cusolverDnDestroy(handle);  // expect: unchecked-cleanup
}
