// The host waits for the kernel itself, whatever else it has asked of the device.
#include "support/fixture.h"

// Waiting for the gate makes the race come out the same way on every run. The deadline rules out a hang.
__global__ void answer(int* cell, volatile int* gate) {
  long long deadline = clock64() + 20000000000LL;
  while (!*gate && clock64() < deadline) {}
  *cell = 42;
}

static int compute(void* table, void* backup, volatile int* gate) {
  int* cell = nullptr;
  MUST(cudaMallocManaged(&cell, sizeof(int)));
  *cell = 0;
  *gate = 0;
  answer<<<1, 1>>>(cell, gate);
  MUST(cudaGetLastError());
  MUST(cudaMemset(table, 0, 256));
  MUST(cudaMemcpy(backup, table, 256, cudaMemcpyDeviceToDevice));
  *gate = 1;
  MUST(cudaDeviceSynchronize());
  int seen = *cell;
  MUST(cudaFree(cell));
  return seen;
}

int main() {
  void *table = nullptr, *backup = nullptr, *gate = nullptr;
  MUST(cudaMalloc(&table, 256));
  MUST(cudaMalloc(&backup, 256));
  MUST(cudaMallocHost(&gate, sizeof(int)));
  record_result(compute(table, backup, static_cast<int*>(gate)), 42);
  MUST(cudaFreeHost(gate));
  MUST(cudaFree(backup));
  MUST(cudaFree(table));
  return run_later_code();
}
