// Launch checks, and the other fixes that need --unsafe-fixes.
#include <cuda_runtime.h>

#include <cstdlib>
#include <stdexcept>

#define THROWING(call) do { if ((call) != cudaSuccess) { (void)cudaGetLastError(); throw std::runtime_error("no"); } } while (0)
#define LAUNCH(n) kernel<n, 1><<<1, 1>>>(nullptr)  // expect: unchecked-launch

template <int, int> __global__ void kernel(int*) {}

void launches(int* p, int n) {
  kernel<1, 1><<<dim3(1, 1), 1>>>(p);  // expect: unchecked-launch
  if (n) kernel<1, 2><<<1, 1>>>(p);  // expect: unchecked-launch
  else kernel<1, 3><<<1, 1>>>(p);  // expect: unchecked-launch
  for (int i = 0; i < n; ++i)
    kernel<1, 4><<<1, 1>>>(p);  // expect: unchecked-launch
  switch (n) {
    case 0: kernel<1, 5><<<1, 1>>>(p); break;  // expect: unchecked-launch
  }
  n ? kernel<1, 6><<<1, 1>>>(p) : void();  // expect: unchecked-launch
}

void by_macro(int n) {
  if (n) LAUNCH(2);
  else LAUNCH(3);
}

void returned(int* p) {
  return kernel<4, 1><<<1, 1>>>(p);  // expect: unchecked-launch
}

void later_check_would_have_seen_it(int* p) {
  cudaMemset(p, 0, 4);  // expect: unchecked-call
  kernel<5, 1><<<1, 1>>>(p);
  THROWING(cudaGetLastError());
}

struct Staging {
  Staging() { THROWING(cudaMallocHost(&host, 4)); }
  ~Staging() {
    if (device) THROWING(cudaFree(device));  // expect: throwing-cleanup
    cudaFree(host);  // expect: unchecked-cleanup expect: mismatched-free
  }
  void* host;
  void* device = nullptr;
};

void device_memory_to_free() {
  int* p;
  THROWING(cudaMalloc(&p, 4));
  std::free(p);  // expect: mismatched-free
}

void host_memory_to_cuda_free() {
  void* p = malloc(4);
  THROWING(cudaFree(p));  // expect: mismatched-free
}
