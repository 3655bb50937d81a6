// One method does not select the pool's device, so its memory lands on the caller's.
#include "support/fixture.h"

class DeviceGuard {
 public:
  explicit DeviceGuard(int device) {
    MUST(cudaGetDevice(&previous_));
    MUST(cudaSetDevice(device));
  }
  ~DeviceGuard() { MUST(cudaSetDevice(previous_)); }

 private:
  int previous_ = 0;
};

class Pool {
 public:
  explicit Pool(int device) : device_(device) {}

  void open(cudaStream_t* stream) {
    DeviceGuard guard(device_);
    MUST(cudaStreamCreate(stream));
  }
  void wait() {
    DeviceGuard guard(device_);
    MUST(cudaDeviceSynchronize());
  }
  void allocate(void** block, size_t bytes) {
    MUST(cudaMalloc(block, bytes));  // expect: missing-device-guard
  }

 private:
  int device_;
};

int main() {
  Pool pool(1);
  void* block = nullptr;
  cudaPointerAttributes attributes;
  pool.allocate(&block, 256);
  MUST(cudaPointerGetAttributes(&attributes, block));
  record_result(attributes.device, 1);
  MUST(cudaFree(block));
  return run_later_code();
}
