// A default stream of the thread's own does not wait for a blocking one.
#include <cuda_runtime.h>

#include <cstdlib>

#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

struct Lane {
  Lane() { MUST(cudaStreamCreate(&stream)); }
  ~Lane() { MUST(cudaStreamDestroy(stream)); }
  void clear(float* one, float* other) {
    MUST(cudaMemsetAsync(one, 0, 64, stream));
    MUST(cudaMemsetAsync(other, 0, 64));  // expect: wrong-stream
  }
  cudaStream_t stream;
};
