// The allocation comes before the capture.
#include "support/fixture.h"
#include "support/warn.h"

static void record(cudaStream_t stream, void* table, void** scratch, cudaGraph_t* graph) {
  WARN(cudaMalloc(scratch, 256));
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cudaMemsetAsync(table, 0, 256, stream));
  WARN(cudaStreamEndCapture(stream, graph));
}

int main() {
  cudaStream_t stream;
  cudaGraph_t graph = nullptr;
  void *table = nullptr, *scratch = nullptr;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaMalloc(&table, 256));
  record(stream, table, &scratch, &graph);
  record_result(graph != nullptr, true);
  if (graph) MUST(cudaGraphDestroy(graph));
  if (scratch) MUST(cudaFree(scratch));
  MUST(cudaFree(table));
  MUST(cudaStreamDestroy(stream));
  return run_later_code();
}
