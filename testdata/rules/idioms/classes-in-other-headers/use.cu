#include <cuda_runtime.h>
#include "base.h"
#include "guard.h"
#include "log.h"

void* try_allocate() {
  ClearsOnExit guard;
  void* block = nullptr;
  if (cudaMalloc(&block, 64) != cudaSuccess) return nullptr;
  return block;
}

void fill(void* block) {
  if (cudaMemset(block, 0, 4) != cudaSuccess) GIVE_UP << "no memset";
  if (cudaDeviceSynchronize() != cudaSuccess) GIVE_UP << "no wait";
}

struct Derived : core::Base<int> {
  void* block;
  ~Derived() override { if (cudaFree(block) != cudaSuccess) throw 1; }
};
