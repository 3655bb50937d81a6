// No call by name leads from the read of the last error to a constructor, a lambda or a function in a table.
#include <cuda_runtime.h>
#include <stdlib.h>

int run_later_code();

struct Cleared {
  explicit Cleared(void* block) { cudaMemset(block, 0, 16); }
};

static void choose_device() { cudaSetDevice(0); }

static void (*const kSteps[])() = {choose_device};

static void require_no_error() {
  if (cudaGetLastError() != cudaSuccess) abort();
}

int main() {
  void* block = nullptr;
  auto wait = [] { cudaDeviceSynchronize(); };
  if (cudaMalloc(&block, 16) != cudaSuccess) abort();
  for (auto step : kSteps) step();
  Cleared cleared(block);
  wait();
  require_no_error();
  cudaFree(block);
  return run_later_code();
}
