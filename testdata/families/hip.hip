#include <hip/hip_runtime_api.h>

void finish(void* buffer) {
  hipMemset(buffer, 0, 4);  // expect: unchecked-call
  hipFree(buffer);  // expect: unchecked-cleanup
}
