// Each of these looks like a wrong size, launch, argument or copy, and is none.
#include <cuda_runtime.h>

#include <cstdlib>
#include <vector>

#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

template <class Narrow>
void downloads_bytes(size_t count) {
  Narrow* device;
  MUST(cudaMalloc(&device, count * sizeof(Narrow)));
  std::vector<uint8_t> host(count);
  MUST(cudaMemcpy(host.data(), device, count, cudaMemcpyDeviceToHost));
  MUST(cudaFree(device));
}

constexpr int kFull = 64;
__global__ void flush(int count) { if (threadIdx.x < count) work(); }

void flushes_full_batches(int items) {
  int waiting = 0;
  for (int item = 0; item < items; ++item) {
    if (waiting == kFull) {
      flush<<<waiting, 32>>>(waiting);
      MUST(cudaGetLastError());
      waiting = 0;
    }
    ++waiting;
  }
}

void one_thread_a_block(int count) {
  const int threads = 1;
  flush<<<(count + threads - 1) / threads, threads>>>(count);
  MUST(cudaGetLastError());
}

void has_its_own_allocator(const float* host) {
  std::vector<float, DeviceAllocator<float>> device(16);
  MUST(cudaMemcpy(device.data(), host, 64, cudaMemcpyHostToDevice));
}

namespace on_gpu {
struct Timer {
  Timer() { MUST(cudaEventCreate(&start)); }
  Timer(const Timer&) = delete;
  ~Timer() { MUST(cudaEventDestroy(start)); }
  cudaEvent_t start;
};
}  // namespace on_gpu

namespace on_cpu {
struct Timer {
  Timer(Timer&&) = default;
  ~Timer() = default;
  long start;
};
}  // namespace on_cpu
