// The smaller allocation succeeds, and the first one's error stays recorded.
#include "support/fixture.h"

static void* allocate_workspace() {
  void* workspace = nullptr;
  cudaError_t status = cudaMalloc(&workspace, kTooMuch);  // expect: uncleared-error
  if (status != cudaSuccess) {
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
