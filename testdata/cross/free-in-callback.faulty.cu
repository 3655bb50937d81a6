// A host function may not call CUDA, so the buffer is never released.
#include "support/gate.h"
#include "support/warn.h"

static void CUDART_CB retire(void* staging) {
  WARN(cudaFreeHost(staging));  // expect: call-in-callback
}

int main() {
  Gate gate;
  cudaStream_t stream;
  void* staging = nullptr;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMallocHost(&staging, 256));
  gate.close(stream);
  MUST(cudaLaunchHostFunc(stream, retire, staging));
  gate.open();
  MUST(cudaStreamSynchronize(stream));
  MUST(cudaStreamDestroy(stream));
  return run_later_code();
}
