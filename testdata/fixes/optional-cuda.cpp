// This file must go on compiling without CUDA.
#include <cstdlib>
#ifdef WITH_CUDA
#include <cuda_runtime.h>
#endif

void release(void* p) {
#ifdef WITH_CUDA
  cudaFree(p);  // expect: unchecked-cleanup
#else
  std::free(p);
#endif
}
