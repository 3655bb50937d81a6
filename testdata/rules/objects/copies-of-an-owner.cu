// Each way to copy an owner, and the objects that may be copied.
#include <cuda_runtime.h>

#include <cstdlib>

#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

struct Buffer {
  explicit Buffer(size_t bytes) { MUST(cudaMalloc(&data, bytes)); }
  ~Buffer() { MUST(cudaFree(data)); }
  float* data = nullptr;
};

struct View {
  View(const Buffer& buffer) : data(buffer.data) {}
  float* data;
};

__global__ void by_value(Buffer buffer);
__global__ void by_view(View view);
void takes_a_copy(Buffer buffer);
void takes_a_reference(const Buffer& buffer);

void copies() {
  Buffer first(64);
  Buffer second = first;  // expect: copied-owner
  by_value<<<1, 1>>>(first);  // expect: copied-owner
  by_view<<<1, 1>>>(first);
  MUST(cudaGetLastError());
  takes_a_copy(first);  // expect: copied-owner
  takes_a_reference(first);
  const Buffer& alias = first;
}

struct Forgetful {
  Forgetful() { MUST(cudaMalloc(&data, 64)); }
  Forgetful(Forgetful&& other) : data(other.data) {}  // expect: copied-owner
  ~Forgetful() { MUST(cudaFree(data)); }
  void* data = nullptr;
};

struct Flagged {
  Flagged() { MUST(cudaMalloc(&data, 64)); }
  Flagged(const Flagged& other) : data(other.data), is_copy(true) {}
  ~Flagged() {
    if (!is_copy) MUST(cudaFree(data));
  }
  void* data = nullptr;
  bool is_copy = false;
};
