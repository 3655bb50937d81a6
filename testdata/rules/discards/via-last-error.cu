void followed(void* p) {
  cudaMemset(p, 0, 4);  // expect: status-via-last-error
  cudaFree(p);  // expect: status-via-last-error
  CHECK(cudaGetLastError());
}

cudaError_t returned(void* p) {
  cudaFree(p);  // expect: status-via-last-error
  return cudaPeekAtLastError();
}

void on_one_path(void* p, bool debug) {
  cudaFree(p);  // expect: unchecked-cleanup
  if (debug) CHECK(cudaGetLastError());
}

void on_both_paths(void* p, bool debug) {
  cudaFree(p);  // expect: status-via-last-error
  if (debug) CHECK(cudaGetLastError());
  else CHECK(cudaPeekAtLastError());
}

void cleared_first(void* p) {
  cudaFree(p);  // expect: unchecked-cleanup
  (void)cudaGetLastError();
  CHECK(cudaGetLastError());
}

void launch_between(void* p) {
  cudaMemset(p, 0, 4);  // expect: unchecked-call
  kernel<<<1, 1>>>(p);
  CHECK(cudaGetLastError());
}

void driver_records_nothing(CUdeviceptr p) {
  cuMemFree(p);  // expect: unchecked-cleanup
  CHECK(cudaGetLastError());
}

void after_loop(void** p, int n) {
  for (int i = 0; i < n; ++i) cudaFree(p[i]);  // expect: status-via-last-error
  CHECK(cudaGetLastError());
}

#define CHECK_LAST(what) do { cudaError_t e = cudaGetLastError(); if (e) { puts(what); exit(1); } } while (0)
static void check_last() { CHECK_LAST("helper"); }

void by_macro(void* p) {
  cudaFree(p);  // expect: status-via-last-error
  CHECK_LAST("free");
}

void by_helper(void* p) {
  cudaFree(p);  // expect: status-via-last-error
  check_last();
}

void printed(void* p) {
  cudaFree(p);  // expect: status-via-last-error
  printf("%s\n", cudaGetErrorString(cudaGetLastError()));
}
