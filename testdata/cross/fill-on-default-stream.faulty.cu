// The fill waits behind other work on the default stream, and then wipes what the kernel has counted.
#include "support/gate.h"

__global__ void add_one(int* total) { *total += 1; }

static void recount(int* total, cudaStream_t stream) {
  MUST(cudaMemsetAsync(total, 0, sizeof(int)));  // expect: wrong-stream
  add_one<<<1, 1, 0, stream>>>(total);
  MUST(cudaGetLastError());
}

int main() {
  Gate gate;
  cudaStream_t stream;
  int* total = nullptr;
  int seen = -1;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  MUST(cudaMalloc(&total, sizeof(int)));
  // The first launch of a kernel loads it, which can wait for a closed gate.
  recount(total, stream);
  MUST(cudaDeviceSynchronize());

  gate.close(nullptr);
  recount(total, stream);
  MUST(cudaStreamSynchronize(stream));
  gate.open();
  MUST(cudaMemcpy(&seen, total, sizeof seen, cudaMemcpyDeviceToHost));
  record_result(seen, 1);
  MUST(cudaFree(total));
  MUST(cudaStreamDestroy(stream));
  return run_later_code();
}
