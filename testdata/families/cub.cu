#include <cub/device/device_reduce.cuh>

void finish(void* scratch, size_t bytes, const int* values, int* total) {
  cub::DeviceReduce::Sum(scratch, bytes, values, total, 4);  // expect: unchecked-call
  // CUB releases nothing itself: its scratch memory goes back through the runtime.
  cudaFree(scratch);  // expect: unchecked-cleanup
}
