// The host waits for the copy before it overwrites the pinned source.
#include "support/gate.h"

static void upload(int* cell, int value, cudaStream_t stream, Gate& gate) {
  int* staging = nullptr;
  MUST(cudaMallocHost(&staging, sizeof(int)));
  staging[0] = value;
  gate.close(stream);
  MUST(cudaMemcpyAsync(cell, staging, sizeof(int), cudaMemcpyHostToDevice, stream));
  gate.open();
  MUST(cudaStreamSynchronize(stream));
  staging[0] = 0;
  MUST(cudaFreeHost(staging));
}

int main() {
  Gate gate;
  cudaStream_t stream;
  int* cell = nullptr;
  int seen = 0;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMalloc(&cell, sizeof seen));
  upload(cell, 7, stream, gate);
  MUST(cudaMemcpy(&seen, cell, sizeof seen, cudaMemcpyDeviceToHost));
  record_result(seen, 7);
  MUST(cudaFree(cell));
  MUST(cudaStreamDestroy(stream));
  return run_later_code();
}
