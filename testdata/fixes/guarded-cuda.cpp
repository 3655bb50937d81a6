#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>

void release(void* p) {
  cudaFree(p);  // expect: unchecked-cleanup
}
#endif
