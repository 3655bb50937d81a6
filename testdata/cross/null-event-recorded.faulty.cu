// Without timing there is no event, so recording it fails and the fill is never queued.
#include "support/fixture.h"
#include "support/warn.h"

static void clear(int* cell, bool timed) {
  cudaEvent_t start = nullptr;
  if (timed) MUST(cudaEventCreate(&start));
  cudaError_t status = cudaEventRecord(start, nullptr);  // expect: never-created
  WARN(status);
  if (status == cudaSuccess) MUST(cudaMemset(cell, 0, sizeof(int)));
  if (timed) MUST(cudaEventDestroy(start));
}

int main() {
  int* cell = nullptr;
  int value = 7;
  MUST(cudaMalloc(&cell, sizeof value));
  MUST(cudaMemcpy(cell, &value, sizeof value, cudaMemcpyHostToDevice));
  clear(cell, false);
  MUST(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost));
  record_result(value, 0);
  MUST(cudaFree(cell));
  return run_later_code();
}
