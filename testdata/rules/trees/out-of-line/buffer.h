#include "errors.h"
struct Buffer {
  Buffer() { GPU_CHECK(cudaMallocHost(&p, 4)); }
  ~Buffer();
  void* p;
};
