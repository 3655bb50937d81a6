#include "buffer.h"
Buffer::~Buffer() {
  if (cudaSetDevice(0) != cudaSuccess) gpu::forget();
  GPU_CHECK(cudaDeviceSynchronize());  // expect: throwing-cleanup
}
