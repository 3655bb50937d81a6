// The macro makes the call once for its log and once for its test, so the first allocation is lost.
#include "support/fixture.h"

#define LOGGED(call) do { \
    fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(call)); \
    if ((call) != cudaSuccess) abort(); \
  } while (0)

int main() {
  void* buffer = nullptr;
  LOGGED(cudaMalloc(&buffer, 256));  // expect: double-evaluation
  MUST(cudaFree(buffer));
  return run_later_code();
}
