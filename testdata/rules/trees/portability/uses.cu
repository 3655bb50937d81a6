#include "gpu.h"
void release(void* p) { cudaFree(p); }  // expect: unchecked-cleanup
void balanced() {
  void* p;
  if (cudaMalloc(&p, 4) != cudaSuccess) { (void)cudaGetLastError(); return; }
  if (cudaFree(p) != cudaSuccess) abort();
}
