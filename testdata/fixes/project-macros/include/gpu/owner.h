#ifndef GPU_OWNER_H
#define GPU_OWNER_H

#include <cuda_runtime.h>

struct Owner {
  ~Owner() { cudaFree(p); }  // expect: unchecked-cleanup
  void* p;
};

#endif
