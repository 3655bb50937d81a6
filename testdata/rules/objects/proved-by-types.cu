// Sizes and arguments that types and constants prove wrong, beside those that only look so.
#include <cuda_runtime.h>

#include <cstdlib>
#include <vector>

#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

#define TILE (1 << 6)
const int kRows = TILE / 2;

__global__ void whole_blocks(float* values, int width) { values[blockIdx.x * width] = 0; }

void sizes(float* device, double** out, const std::vector<float>& host, size_t bytes, int count) {
  MUST(cudaMemcpy(device, host.data(), host.size(), cudaMemcpyHostToDevice));  // expect: wrong-size
  MUST(cudaMemset(device, 0, count * sizeof(device)));  // expect: wrong-size
  MUST(cudaMemset(device, count * sizeof(float), 0));  // expect: wrong-argument
  MUST(cudaMemset(device, 0, bytes));
  double* wide;
  MUST(cudaMalloc(&wide, count * sizeof(float)));  // expect: wrong-size
  *out = wide;
}

void overruns(const void* host, int count) {
  void* block;
  MUST(cudaMalloc(&block, count * sizeof(float)));
  MUST(cudaMemcpy(block, host, count * sizeof(double), cudaMemcpyHostToDevice));  // expect: wrong-size
  MUST(cudaFree(block));
}

void events(float* time, cudaEvent_t start, cudaEvent_t stop, cudaEvent_t* shared) {
  MUST(cudaEventElapsedTime(time, stop, start));  // expect: wrong-argument
  MUST(cudaEventElapsedTime(time, start, stop));
  MUST(cudaEventCreateWithFlags(shared, cudaEventInterprocess));  // expect: wrong-argument
}

void launches(float* values, int width) {
  whole_blocks<<<1, dim3(TILE, kRows)>>>(values, width);  // expect: invalid-launch
  whole_blocks<<<width / TILE, TILE>>>(values, width);
  dim3 block(TILE, kRows);
  block.y = 16;
  whole_blocks<<<1, block>>>(values, width);
  const int blocks = (width + 1023) / 1024;
  whole_blocks<<<blocks, (width + blocks - 1) / blocks>>>(values, width);
  MUST(cudaGetLastError());
}
