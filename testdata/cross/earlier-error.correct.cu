// Each call first succeeds while another call's error is pending, and leaves it alone. Then it fails.
#include "support/fixture.h"
#include "support/warn.h"

static void pin(void* pages) {
  cudaError_t status = cudaHostRegister(pages, 4096, cudaHostRegisterDefault);
  if (status != cudaSuccess) {
    (void)cudaGetLastError();
    fprintf(stderr, "not pinned: %s\n", cudaGetErrorName(status));
  }
  MUST(cudaDeviceSynchronize());
}

static void release(void* buffer) {
  WARN(cudaFree(buffer));
}

alignas(4096) static char pages[4096];

int main() {
  void *buffer = nullptr, *never = nullptr;
  MUST(cudaMalloc(&buffer, 256));

  (void)cudaMalloc(&never, kTooMuch);  // cudacheck: ignore[missing-free] always fails
  pin(pages);
  release(buffer);
  cudaError_t pending = cudaGetLastError();
  fprintf(stderr, "pending: %s\n", cudaGetErrorName(pending));
  record_result(pending, cudaErrorMemoryAllocation);

  release(buffer);  // cudacheck: ignore[double-free] makes the release fail
  pin(pages);
  MUST(cudaHostUnregister(pages));
  return run_later_code();
}
