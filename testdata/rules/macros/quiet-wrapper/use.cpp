#include <cassert>
#include <cuda_runtime.h>
#include "quiet.h"
cudaError_t flush();
void quietly() {
  QUIETLY(flush());  // expect: unchecked-call
}
void asserted() {
  assert(flush() == cudaSuccess);  // expect: call-in-assert
}
