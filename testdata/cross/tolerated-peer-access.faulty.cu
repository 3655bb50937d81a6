// Peer access that is already enabled is tolerated, in a test that has no branch for it.
#include "support/fixture.h"

static void connect_to(int peer) {
  cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);  // expect: uncleared-error
  fprintf(stderr, "peer access: %s\n", cudaGetErrorName(status));
  if (status != cudaSuccess && status != cudaErrorPeerAccessAlreadyEnabled) abort();
}

int main() {
  connect_to(1);
  connect_to(1);
  return run_later_code();
}
