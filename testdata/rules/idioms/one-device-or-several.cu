// A test for exactly one device is no fallback for having none.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

void on_host();
void on_one();
void on_several(int count);

void by_count() {
  int count = 0;
  MUST(cudaGetDeviceCount(&count));
  if (count == 1) on_one(); else on_several(count);
}

void by_presence() {
  int count = 0;
  MUST(cudaGetDeviceCount(&count));  // expect: ineffective-check
  if (count == 0) on_host(); else on_several(count);
}
