// A harmless code is tolerated and cleared.
#include "support/fixture.h"

static void pin(void* pages) {
  cudaError_t status = cudaHostRegister(pages, 4096, cudaHostRegisterDefault);
  if (status == cudaErrorHostMemoryAlreadyRegistered) {
    (void)cudaGetLastError();
    fprintf(stderr, "tolerated: %s\n", cudaGetErrorName(status));
  } else if (status != cudaSuccess) {
    abort();
  }
}

alignas(4096) static char pages[4096];

int main() {
  pin(pages);
  pin(pages);
  MUST(cudaHostUnregister(pages));
  return run_later_code();
}
