// The host waits for the kernel before it reads the result.
#include "support/fixture.h"

// Waiting for the gate makes the race come out the same way on every run. The deadline rules out a hang.
__global__ void answer(int* cell, volatile int* gate) {
  long long deadline = clock64() + 20000000000LL;
  while (!*gate && clock64() < deadline) {}
  *cell = 42;
}

static int compute(volatile int* gate) {
  int* cell = nullptr;
  MUST(cudaMallocManaged(&cell, sizeof(int)));
  *cell = 0;
  *gate = 0;
  answer<<<1, 1>>>(cell, gate);
  MUST(cudaGetLastError());
  *gate = 1;
  MUST(cudaDeviceSynchronize());
  int seen = *cell;
  MUST(cudaFree(cell));
  return seen;
}

int main() {
  void* gate = nullptr;
  MUST(cudaMallocHost(&gate, sizeof(int)));
  record_result(compute(static_cast<int*>(gate)), 42);
  MUST(cudaFreeHost(gate));
  return run_later_code();
}
