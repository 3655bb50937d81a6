#include <cutensor.h>

void finish(cutensorHandle_t handle) {
  cutensorHandleResizePlanCache(handle, 16);  // expect: unchecked-call
  cutensorDestroy(handle);  // expect: unchecked-cleanup
}
