#include "errors.h"
struct Buffer {
  Buffer() { GPU_CHECK(cudaMallocHost(&p, 4)); }  // expect: member-not-freed
  ~Buffer();
  void* p;
};
