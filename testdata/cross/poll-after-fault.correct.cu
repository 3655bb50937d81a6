// A kernel writes through a null pointer. Only unfinished work keeps the loop going, so the failure is reported.
#include "support/fixture.h"
#include "support/warn.h"

__global__ void store(int* cell) { *cell = 1; }

static void await(cudaStream_t stream) {
  cudaError_t status;
  while ((status = cudaStreamQuery(stream)) == cudaErrorNotReady) {}
  WARN(status);
}

int main() {
  int* nowhere = nullptr;
  store<<<1, 1>>>(nowhere);
  MUST(cudaGetLastError());
  await(nullptr);
  return run_later_code();
}
