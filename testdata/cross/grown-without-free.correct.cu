// Growing the buffer frees the smaller allocation first.
#include "support/fixture.h"

class Buffer {
 public:
  ~Buffer() { MUST(cudaFree(data_)); }

  void reserve(size_t bytes) {
    if (bytes <= capacity_) return;
    if (data_) MUST(cudaFree(data_));
    MUST(cudaMalloc(&data_, bytes));
    capacity_ = bytes;
  }

 private:
  void* data_ = nullptr;
  size_t capacity_ = 0;
};

int main() {
  Buffer buffer;
  buffer.reserve(256);
  buffer.reserve(1024);
  return run_later_code();
}
