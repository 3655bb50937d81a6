// The macro is blamed once, though it keeps the status in a variable of its user.
#include <cuda_runtime.h>
#include <cstdio>
#define LOGGED(call) do { last = call; if (last != cudaSuccess) std::puts("failed"); } while (0)  // expect: uncleared-error
void fill(void* p) {
  cudaError_t last;
  LOGGED(cudaMemset(p, 0, 4));
  LOGGED(cudaMemset(p, 1, 4));
}
