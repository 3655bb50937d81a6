// Nothing is wrong with these calls until the stand-in runtime makes two of them fail.
#include "support/fixture.h"

static void wind_down(cudaStream_t stream, cudaEvent_t* events, int count, void* buffer) {
  cudaMemset(buffer, 0, 256);  // expect: unchecked-call
  for (int i = 0; i < count; cudaEventDestroy(events[i++])) {}  // expect: unchecked-cleanup
  if (stream) cudaStreamDestroy(stream);  // expect: unchecked-cleanup
  else cudaDeviceSynchronize();  // expect: unchecked-call
  cudaDeviceSynchronize();  // expect: unchecked-call
  buffer ? cudaFree(buffer) : cudaSuccess;  // expect: unchecked-cleanup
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
