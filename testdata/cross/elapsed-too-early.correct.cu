// The host waits for the second event before it reads the time.
#include "support/gate.h"
#include "support/warn.h"

static float measure(cudaEvent_t start, cudaEvent_t stop, cudaStream_t stream, Gate& gate) {
  float milliseconds = 0;
  MUST(cudaEventRecord(start, stream));
  gate.close(stream);
  MUST(cudaEventRecord(stop, stream));
  gate.open();
  MUST(cudaEventSynchronize(stop));
  WARN(cudaEventElapsedTime(&milliseconds, start, stop));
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
