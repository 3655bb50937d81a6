// A check synchronizes under a debug switch. Only the function's own synchronize breaks the capture.
#include <cuda_runtime.h>

#include <cstdlib>

extern int debug_sync;

void check(cudaError_t status) {
  if (status != cudaSuccess) abort();
  if (debug_sync && cudaDeviceSynchronize() != cudaSuccess) abort();
}

void captures(cudaStream_t stream, cudaGraph_t* graph) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(cudaStreamEndCapture(stream, graph));
}

void synchronizes_itself(cudaStream_t stream, cudaGraph_t* graph) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(cudaDeviceSynchronize());  // expect: call-during-capture
  check(cudaStreamEndCapture(stream, graph));
}
