// A fatal check stops before the code that was written for the failure.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

#include <cstdio>
void on_host();
void on_device();
bool g_has_gpu;

bool has_gpu() {
  int count;
  MUST(cudaGetDeviceCount(&count));  // expect: ineffective-check
  return count != 0;
}
void note() {
  int count;
  cudaError_t status = cudaGetDeviceCount(&count);  // expect: ineffective-check
  if (status != cudaSuccess) std::exit(1);
  g_has_gpu = count >= 1;
}
void choose() {
  int count = 0;
  MUST(cudaGetDeviceCount(&count));  // expect: ineffective-check
  if (!count) return on_host();
  on_device();
}
#define STREAMED(call) { cudaError_t code = (call); CHECK(code == cudaSuccess) << cudaGetErrorString(code); }
void select() {
  int count = 0;
  STREAMED(cudaGetDeviceCount(&count));  // expect: ineffective-check
  if (count > 0) on_device();
}
void needs_two() {
  int count = 0;
  MUST(cudaGetDeviceCount(&count));
  if (count < 2) return;
  on_device();
}
void only_tells() {
  int count = 0;
  MUST(cudaGetDeviceCount(&count));
  if (count == 0) std::puts("no device");
  on_device();
}
void tolerates_it() {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaErrorNoDevice) MUST(status);
  (void)cudaGetLastError();
  if (count == 0) on_host();
}
int main() {
  int count = 0;
  MUST(cudaGetDeviceCount(&count));
  if (count == 0) return 1;
  on_device();
}

void shrinks(void** block, size_t bytes) {
  do {
    bytes /= 2;
    MUST(cudaMalloc(block, bytes));  // expect: ineffective-check
  } while (cudaGetLastError() != cudaSuccess);
}
void falls_back(void** block) {
  MUST(cudaMalloc(block, 64));  // expect: ineffective-check
  cudaError_t status = cudaGetLastError();
  if (status == cudaErrorMemoryAllocation) on_host();
}
void checks_twice(void** block) {
  MUST(cudaMalloc(block, 64));
  MUST(cudaGetLastError());
}
__global__ void fill();
bool checks_the_launch(void** block) {
  fill<<<1, 1>>>();
  MUST(cudaMalloc(block, 64));
  if (cudaGetLastError() != cudaSuccess) return false;
  return true;
}
