#include <cuda.h>

void finish(CUdeviceptr buffer) {
  cuMemsetD8(buffer, 0, 4);  // expect: unchecked-call
  cuMemFree(buffer);  // expect: unchecked-cleanup
}
