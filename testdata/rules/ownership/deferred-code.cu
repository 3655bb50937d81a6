// Code that does not run where it stands, or not each time.
#include <cuda_runtime.h>
#include <library/guards.h>

#define MUST(call) do { if ((call) != 0) abort(); } while (0)
#define later Guard guard = [&]()
#define AFTERWARDS(code) Guard guard([&] { code; })

void block_of_own_macro(float* cells) {
  later { MUST(cudaFree(cells)); };
  MUST(cudaMemset(cells, 0, 4));
}

void argument_of_own_macro(float* cells) {
  AFTERWARDS(MUST(cudaFree(cells)));
  MUST(cudaMemset(cells, 0, 4));
}

void block_of_unknown_macro(float* cells) {
  SCOPE_FAIL { MUST(cudaFree(cells)); };
  MUST(cudaFree(cells));
}

void argument_of_unknown_macro() {
  float* cells;
  MUST(cudaMalloc(&cells, 4));
  DEFER(MUST(cudaFree(cells)));
  MUST(cudaMemset(cells, 0, 4));
}

void block_that_runs_at_once(float* cells) {
  TIMED(release) { MUST(cudaFree(cells)); }
  MUST(cudaMemset(cells, 0, 4));  // expect: use-after-free
}

float* fresh() {
  float* cells;
  MUST(cudaMalloc(&cells, 4));
  return cells;
}

float* workspace() {
  static float* const cells = fresh();
  return cells;
}

void captured(cudaStream_t stream, cudaGraph_t* graph) {
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cudaMemsetAsync(workspace(), 0, 4, stream));
  MUST(cudaStreamEndCapture(stream, graph));
}
