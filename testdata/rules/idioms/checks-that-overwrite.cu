// Each check but the last two loses the status that it is given.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

inline void require(cudaError_t code = cudaPeekAtLastError(), int line = 0) {  // expect: unread-status
#ifndef NO_CHECKS
  code = cudaDeviceSynchronize();
  if (code != cudaSuccess) std::abort();
#endif
}
#define DEMAND(call) do { cudaError_t code = (call); code = cudaGetLastError(); if (code) std::abort(); } while (0)  // expect: unread-status
inline void wait_into(cudaError_t& code) { code = cudaDeviceSynchronize(); if (code) std::abort(); }
#define WAIT_INTO(code) do { code = cudaDeviceSynchronize(); if (code) std::abort(); } while (0)

void first(float** block) { require(cudaMalloc(block, 64)); }
void second(float** block) { DEMAND(cudaMalloc(block, 64)); }
