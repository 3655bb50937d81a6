#include "../cold/setup.h"

void allocate(void** block, void** host, void** other, void** cold) {
  CHECK(cudaMalloc(block, 8)); // expect: forbidden-call
  CHECK(cudaMallocHost(host, 8)); // expect: forbidden-call
  CHECK(gpuMalloc(other, 8)); // expect: forbidden-call
  set_up(cold);
}

void wait(cudaStream_t stream) {
  WAIT(); // expect: forbidden-call
  WAIT(); // cudacheck: ignore[forbidden-call] the last step
  TRACE();
  check_and_wait(cudaStreamSynchronize(stream));
  OLD_CHECK(cudaStreamSynchronize(stream)); // expect: forbidden-call
}

void grow(Pool& pool, Arena* arena, Table table, int* values, size_t bytes) {
  pool.grow(); // expect: forbidden-call
  arena->grow(); // expect: forbidden-call
  table.grow();
  unknown().grow();
  thrust::reduce(values, values + 8); // expect: forbidden-call
  ranges::reduce(values, values + 8);
  CHECK(cub::DeviceScan::InclusiveSum(values, bytes, values, values, 8)); // expect: forbidden-call
  CHECK(cub::DeviceReduce::Sum(values, bytes, values, values, 8));
}
