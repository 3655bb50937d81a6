void read_after_a_wait(float* values) {
  hipExtLaunchKernelGGL(scale, 1, 32, 0, 0, nullptr, nullptr, 0, values);  // expect: unchecked-launch
  (void)hipDeviceSynchronize();
  if (hipGetLastError() != hipSuccess) abort();
}

void read_at_once(float* values) {
  scale<<<1, 32>>>(values);
  if (hipExtGetLastError() != hipSuccess) abort();
  hipMemset(values, 0, 4);
  if (hipGetLastError() != hipSuccess) abort();
}

void read_after_another_call(float* values) {
  hipMemset(values, 0, 4);  // expect: unchecked-call
  if (hipDeviceSynchronize() != hipSuccess) abort();
  if (hipGetLastError() != hipSuccess) abort();
}

void* left_behind(size_t bytes) {
  void* block = nullptr;
  if (hipMalloc(&block, bytes) != hipSuccess) return nullptr;
  return block;
}

void* cuda_is_the_same_in_both(size_t bytes) {
  void* block = nullptr;
  if (cudaMalloc(&block, bytes) != cudaSuccess) return nullptr;  // expect: uncleared-early-exit
  return block;
}
