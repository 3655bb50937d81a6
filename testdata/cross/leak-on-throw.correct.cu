// The stream is released before the exception travels on.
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

static void blank(void* table) {
  cudaStream_t stream;
  OR_THROW(cudaStreamCreate(&stream));
  try {
    OR_THROW(cudaMemsetAsync(table, 0, 256, stream));
  } catch (...) {
    MUST(cudaStreamDestroy(stream));
    throw;
  }
  OR_THROW(cudaStreamDestroy(stream));
}

int main() {
  try {
    blank(nullptr);
  } catch (const Failure& failure) {
    fprintf(stderr, "not blanked: %s\n", failure.name);
  }
  return run_later_code();
}
