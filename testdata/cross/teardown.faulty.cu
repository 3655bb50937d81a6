// Nothing is wrong with these calls until the stand-in runtime makes two of them fail. The program has no check macro
// and no read of the last error, so each call gets a generated macro.
#include <cuda_runtime.h>
#include <stdlib.h>

int run_later_code();

static void wind_down(cudaStream_t stream, cudaEvent_t* events, int count, void* buffer) {
  cudaMemset(buffer, 0, 256);  // expect: unchecked-call
  for (int i = 0; i < count; i++) cudaEventDestroy(events[i]);  // expect: unchecked-cleanup
  if (stream) cudaStreamDestroy(stream);  // expect: unchecked-cleanup
  else cudaDeviceSynchronize();  // expect: unchecked-call
  cudaDeviceSynchronize();  // expect: unchecked-call
  buffer ? cudaFree(buffer) : cudaSuccess;  // expect: unchecked-cleanup
}

int main() {
  cudaStream_t stream;
  cudaEvent_t events[2];
  void* buffer = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess) abort();
  if (cudaEventCreate(&events[0]) != cudaSuccess) abort();
  if (cudaEventCreate(&events[1]) != cudaSuccess) abort();
  if (cudaMalloc(&buffer, 256) != cudaSuccess) abort();
  wind_down(stream, events, 2, buffer);
  return run_later_code();
}
