// The host waits for the kernel's stream before it copies.
#include "support/gate.h"

__global__ void store(int* cell, int value) { *cell = value; }

int main() {
  Gate gate;
  cudaStream_t stream;
  int* cell = nullptr;
  int seen = 0;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  MUST(cudaMalloc(&cell, sizeof(int)));
  // The first launch of a kernel loads it, which can wait for a closed gate.
  store<<<1, 1, 0, stream>>>(cell, 1);
  MUST(cudaGetLastError());
  MUST(cudaStreamSynchronize(stream));

  gate.close(stream);
  store<<<1, 1, 0, stream>>>(cell, 2);
  MUST(cudaGetLastError());
  gate.open();
  MUST(cudaStreamSynchronize(stream));
  MUST(cudaMemcpy(&seen, cell, sizeof seen, cudaMemcpyDeviceToHost));
  record_result(seen, 2);
  MUST(cudaFree(cell));
  MUST(cudaStreamDestroy(stream));
  return run_later_code();
}
