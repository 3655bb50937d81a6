// The macros of a C library's `try` are out of sight, and its handler ends in one that leaves.
#include <cuda_runtime.h>
#include <host_errors.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

void guarded() {
  float* cells;
  MUST(cudaMalloc(&cells, 64));
  HOST_TRY();
  { MUST(cudaMemset(cells, 0, 64)); }
  HOST_CATCH();
  {
    MUST(cudaFree(cells));
    HOST_RETHROW();
  }
  HOST_END_TRY();
  MUST(cudaFree(cells));
}

void leaves_only_on_an_error() {
  float* cells;
  MUST(cudaMalloc(&cells, 64));
  MUST(cudaFree(cells));
  ABORT_ON_ERROR();
  MUST(cudaFree(cells));  // expect: double-free
}
