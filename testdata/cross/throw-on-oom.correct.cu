// The check macro clears before it throws.
#include "support/fixture.h"

struct Failure {
  const char* name;
};

#define OR_THROW(call) do { \
    cudaError_t status = (call); \
    if (status != cudaSuccess) { \
      (void)cudaGetLastError(); \
      throw Failure{cudaGetErrorName(status)}; \
    } \
  } while (0)

static void* allocate(size_t bytes) {
  void* block = nullptr;
  OR_THROW(cudaMalloc(&block, bytes));
  return block;
}

int main() {
  try {
    allocate(kTooMuch);
  } catch (const Failure& failure) {
    fprintf(stderr, "going without a cache: %s\n", failure.name);
  }
  return run_later_code();
}
