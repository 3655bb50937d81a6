// The early return leaves the capture open, so the caller's next allocation is refused.
#include "support/fixture.h"
#include "support/warn.h"

static bool record(cudaStream_t stream, void* table, size_t bytes, cudaGraph_t* graph) {
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  if (bytes == 0) return false;  // expect: unbalanced-pair
  MUST(cudaMemsetAsync(table, 0, bytes, stream));
  MUST(cudaStreamEndCapture(stream, graph));
  return true;
}

int main() {
  cudaStream_t stream;
  cudaGraph_t graph = nullptr;
  void* buffer = nullptr;
  MUST(cudaStreamCreate(&stream));
  if (record(stream, nullptr, 0, &graph)) MUST(cudaGraphDestroy(graph));
  WARN(cudaMalloc(&buffer, 256));
  record_result(buffer != nullptr, true);
  MUST(cudaStreamDestroy(stream));
  if (buffer) MUST(cudaFree(buffer));
  return run_later_code();
}
