// Holds back the work on a stream until the host opens it, so that a race comes out the same way on every run.
#pragma once
#include "fixture.h"

// The deadline rules out a hang.
static __global__ void wait_until_open(volatile int* is_open) {
  long long deadline = clock64() + 20000000000LL;
  while (!*is_open && clock64() < deadline) {}
}

class Gate {
 public:
  Gate() { MUST(cudaMallocHost(&is_open_, sizeof(int))); }
  ~Gate() { MUST(cudaFreeHost(is_open_)); }
  Gate(const Gate&) = delete;

  void close(cudaStream_t stream) {
    *is_open_ = 0;
    wait_until_open<<<1, 1, 0, stream>>>(is_open_);
    MUST(cudaGetLastError());
  }
  void open() { *static_cast<volatile int*>(is_open_) = 1; }

 private:
  int* is_open_ = nullptr;
};
