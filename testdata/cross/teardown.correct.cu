// The stand-in runtime makes two of these calls fail, and each failure is reported and cleared.
#include "support/fixture.h"
#include "support/warn.h"

static void wind_down(cudaStream_t stream, cudaEvent_t* events, int count, void* buffer) {
  WARN(cudaMemset(buffer, 0, 256));
  for (int i = 0; i < count; ++i) WARN(cudaEventDestroy(events[i]));
  if (stream) WARN(cudaStreamDestroy(stream));
  else WARN(cudaDeviceSynchronize());
  WARN(cudaDeviceSynchronize());
  if (buffer) WARN(cudaFree(buffer));
}

int main() {
  cudaStream_t stream;
  cudaEvent_t events[2];
  void* buffer = nullptr;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaEventCreate(&events[0]));
  MUST(cudaEventCreate(&events[1]));
  MUST(cudaMalloc(&buffer, 256));
  wind_down(stream, events, 2, buffer);
  return run_later_code();
}
