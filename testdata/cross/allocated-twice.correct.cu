// The macro stores the status, so the call is made once.
#include "support/fixture.h"

#define LOGGED(call) do { \
    cudaError_t status = (call); \
    fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(status)); \
    if (status != cudaSuccess) abort(); \
  } while (0)

int main() {
  void* buffer = nullptr;
  LOGGED(cudaMalloc(&buffer, 256));
  MUST(cudaFree(buffer));
  return run_later_code();
}
