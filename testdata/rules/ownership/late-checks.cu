// A check of the last error right after an acquisition fails only where there is nothing to release.
#define CHECK_LAST() \
  if (cudaGetLastError() != cudaSuccess) throw 1

void check_last() {
  if (cudaGetLastError() != cudaSuccess) throw 1;
}

cudaError_t by_macro(size_t bytes) {
  void* block;
  cudaMalloc(&block, bytes);  // expect: status-via-last-error
  CHECK_LAST();
  return cudaFree(block);
}

cudaError_t by_helper(size_t bytes) {
  void* block;
  cudaMalloc(&block, bytes);  // expect: status-via-last-error
  check_last();
  return cudaFree(block);
}

cudaError_t after_a_launch(size_t bytes) {
  float* cells;
  cudaMalloc(&cells, bytes);  // expect: status-via-last-error expect: leak-on-failure
  CHECK_LAST();
  fill<<<1, 32>>>(cells);
  CHECK_LAST();
  return cudaFree(cells);
}
