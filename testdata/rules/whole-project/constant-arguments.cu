// A constant argument can rule a launch out, or make a function deal with a failure itself.
#include <cuda_runtime.h>

void fill(float* p, bool is_random) { if (is_random) kernel<<<1, 1>>>(p); }
void sort(void* work, size_t& size) {
  if (work == nullptr) { size = 4; return; }
  kernel<<<1, 1>>>(work);
}
void careful(float* p, size_t n) {
  fill(p, true);
  if (cudaGetLastError() != cudaSuccess) abort();
  sort(p, n);
  if (cudaGetLastError() != cudaSuccess) abort();
}
void leaves_it_unfilled(float* p) { fill(p, false); }
void asks_for_the_size(size_t n) { sort(nullptr, n); }
void careless(float* p) { fill(p, true); }  // expect: unchecked-launch

struct Queue {
  cudaStream_t stream;
  cudaError_t drain(bool is_fatal = true) {
    if (!is_fatal) return cudaStreamSynchronize(stream);
    if (cudaStreamSynchronize(stream) != cudaSuccess) abort();
    return cudaSuccess;
  }
  cudaError_t zero(void* p, size_t bytes = 4) {
    if (bytes == 0) return cudaSuccess;
    return cudaMemsetAsync(p, 0, bytes, stream);
  }
};
void by_default(Queue& queue) { queue.drain(); }
void fatally(Queue& queue) { queue.drain(true); }
void leniently(Queue& queue) { queue.drain(false); }  // expect: unchecked-call
void zeroing(Queue& queue, void* p) { queue.zero(p); }  // expect: unchecked-call
