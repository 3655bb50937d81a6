// The first allocation's error is cleared before the retry.
#include "support/fixture.h"

static void* allocate_workspace() {
  void* workspace = nullptr;
  cudaError_t status = cudaMalloc(&workspace, kTooMuch);
  if (status != cudaSuccess) {
    (void)cudaGetLastError();
    fprintf(stderr, "retrying after %s\n", cudaGetErrorName(status));
    MUST(cudaMalloc(&workspace, 256));
  }
  return workspace;
}

int main() {
  void* workspace = allocate_workspace();
  MUST(cudaFree(workspace));
  return run_later_code();
}
