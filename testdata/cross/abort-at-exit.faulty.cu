// The global is made before CUDA starts, so it is destroyed after the runtime. Its check aborts a clean exit.
#include "support/fixture.h"

#define OR_ABORT(call) do { \
    cudaError_t status = (call); \
    if (status != cudaSuccess) { \
      fprintf(stderr, "fatal: %s\n", cudaGetErrorName(status)); \
      abort(); \
    } \
  } while (0)

struct Arena {
  void* base = nullptr;
  void reserve(size_t bytes) { OR_ABORT(cudaMalloc(&base, bytes)); }
  ~Arena() {
    OR_ABORT(cudaFree(base));  // expect: fatal-check-at-exit
  }
};

static Arena arena;

int main() {
  arena.reserve(256);
  return run_later_code();
}
