// Both functions work on a good day. Each leaves an error behind for unrelated code to trip over.
#include <cuda_runtime.h>
#include <cstdlib>

void connect(int peer) {
  cudaError_t rc = cudaDeviceEnablePeerAccess(peer, 0);
  if (rc != cudaSuccess && rc != cudaErrorPeerAccessAlreadyEnabled) std::abort();
}

void disconnect(void* mapping) { cudaIpcCloseMemHandle(mapping); }
