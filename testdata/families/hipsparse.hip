#include <hipsparse/hipsparse.h>

void finish(hipsparseHandle_t handle, int* order) {
  hipsparseCreateIdentityPermutation(handle, 4, order);  // expect: unchecked-call
  hipsparseDestroy(handle);  // expect: unchecked-cleanup
}
