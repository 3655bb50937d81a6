// The project's macro is a statement with a local and one parameter, so it fits only some of these.
#include <utility>

#include "../include/gpu/owner.h"
#include "checks.h"

__global__ void kernel() {}

void uses(std::pair<int, int>** p, int e) {
  cudaFree(*p);  // expect: unchecked-cleanup
  if (e) cudaFree(*p);  // expect: unchecked-cleanup expect: double-free
  else cudaFreeHost(*p);  // expect: unchecked-cleanup
  cudaSetDevice(e);  // expect: unchecked-call
  cudaMalloc<std::pair<int, int>>(p, 8);  // expect: unchecked-call
  for (int i = 0; i < 2; cudaSetDevice(i++)) {}  // expect: unchecked-call
  cudaDeviceSynchronize(), ++e;  // expect: unchecked-call
  if (e) kernel<<<1, 1>>>();  // expect: unchecked-launch
  else kernel<<<2, 1>>>();  // expect: unchecked-launch
}
