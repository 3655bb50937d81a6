// The host waits for the copy, so the result does not depend on the kind of memory.
#include "support/fixture.h"

// Slow enough to be running still when the copy is asked for.
__global__ void answer(int* cell) {
  long long deadline = clock64() + 200000000LL;
  while (clock64() < deadline) {}
  *cell = 42;
}

static int download(const int* cell, cudaStream_t stream) {
  int seen = 0;
  MUST(cudaMemcpyAsync(&seen, cell, sizeof seen, cudaMemcpyDeviceToHost, stream));
  MUST(cudaStreamSynchronize(stream));
  return seen;
}

int main() {
  cudaStream_t stream;
  int* cell = nullptr;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMalloc(&cell, sizeof(int)));
  answer<<<1, 1, 0, stream>>>(cell);
  MUST(cudaGetLastError());
  record_result(download(cell, stream), 42);
  MUST(cudaFree(cell));
  MUST(cudaStreamDestroy(stream));
  return run_later_code();
}
