// Peer access that is already enabled is tolerated and cleared.
#include "support/fixture.h"

static void connect_to(int peer) {
  cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
  fprintf(stderr, "peer access: %s\n", cudaGetErrorName(status));
  if (status != cudaSuccess && status != cudaErrorPeerAccessAlreadyEnabled) abort();
  if (status != cudaSuccess) (void)cudaGetLastError();
}

int main() {
  connect_to(1);
  connect_to(1);
  return run_later_code();
}
