// The second event has not happened yet, so there is no time to read.
#include "support/gate.h"
#include "support/warn.h"

static float measure(cudaEvent_t start, cudaEvent_t stop, cudaStream_t stream, Gate& gate) {
  float milliseconds = 0;
  MUST(cudaEventRecord(start, stream));
  gate.close(stream);
  MUST(cudaEventRecord(stop, stream));
  WARN(cudaEventElapsedTime(&milliseconds, start, stop));  // expect: elapsed-before-sync
  gate.open();
  return milliseconds;
}

int main() {
  Gate gate;
  cudaEvent_t start, stop;
  MUST(cudaEventCreate(&start));
  MUST(cudaEventCreate(&stop));
  record_result(measure(start, stop, nullptr, gate) > 0, true);
  MUST(cudaEventDestroy(stop));
  MUST(cudaEventDestroy(start));
  return run_later_code();
}
