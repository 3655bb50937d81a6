// The host function only hands the buffer back, and the program's own thread releases it.
#include "support/gate.h"
#include "support/warn.h"

static void* retired = nullptr;

static void CUDART_CB retire(void* staging) { retired = staging; }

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
  WARN(cudaFreeHost(retired));
  MUST(cudaStreamDestroy(stream));
  return run_later_code();
}
