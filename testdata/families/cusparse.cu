#include <cusparse.h>

void finish(cusparseHandle_t handle) {
  cusparseSetStream(handle, nullptr);  // expect: unchecked-call
  cusparseDestroy(handle);  // expect: unchecked-cleanup
}
