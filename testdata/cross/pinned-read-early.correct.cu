// The host waits for the copy before it reads the pinned destination.
#include "support/gate.h"

static int download(const int* cell, cudaStream_t stream, Gate& gate) {
  int* staging = nullptr;
  MUST(cudaMallocHost(&staging, sizeof(int)));
  staging[0] = 0;
  gate.close(stream);
  MUST(cudaMemcpyAsync(staging, cell, sizeof(int), cudaMemcpyDeviceToHost, stream));
  gate.open();
  MUST(cudaStreamSynchronize(stream));
  int seen = staging[0];
  MUST(cudaFreeHost(staging));
  return seen;
}

int main() {
  Gate gate;
  cudaStream_t stream;
  int* cell = nullptr;
  int value = 7;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMalloc(&cell, sizeof value));
  MUST(cudaMemcpy(cell, &value, sizeof value, cudaMemcpyHostToDevice));
  record_result(download(cell, stream, gate), value);
  MUST(cudaFree(cell));
  MUST(cudaStreamDestroy(stream));
  return run_later_code();
}
