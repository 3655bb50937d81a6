// The event is recorded only where it was created.
#include "support/fixture.h"
#include "support/warn.h"

static void clear(int* cell, bool timed) {
  cudaEvent_t start = nullptr;
  if (timed) MUST(cudaEventCreate(&start));
  cudaError_t status = timed ? cudaEventRecord(start, nullptr) : cudaSuccess;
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
