// The arena is a local of `main`, so it is destroyed while the runtime still works.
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
    OR_ABORT(cudaFree(base));
  }
};

int main() {
  Arena arena;
  arena.reserve(256);
  return run_later_code();
}
