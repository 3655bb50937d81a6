// A second owner frees the buffer again. The check throws out of a destructor, past the caller's handler.
#include "support/fixture.h"

struct Failure {
  const char* name;
};

#define OR_THROW(call) do { \
    cudaError_t status = (call); \
    if (status != cudaSuccess) { \
      (void)cudaGetLastError(); \
      throw Failure{cudaGetErrorName(status)}; \
    } \
  } while (0)

struct Buffer {
  void* data = nullptr;
  Buffer() { OR_THROW(cudaMalloc(&data, 256)); }
  explicit Buffer(void* adopted) : data(adopted) {}
  ~Buffer() {
    OR_THROW(cudaFree(data));  // expect: throwing-cleanup
  }
};

int main() {
  try {
    Buffer original;
    Buffer second(original.data);
  } catch (const Failure& failure) {
    fprintf(stderr, "recovered from %s\n", failure.name);
  }
  return run_later_code();
}
