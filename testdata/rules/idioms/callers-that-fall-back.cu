// An early exit leaves the error recorded. That matters where a caller carries on another way.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

void through_host();
void close_all();

bool export_handle(cudaIpcMemHandle_t* handle, void* block) {
  if (cudaIpcGetMemHandle(handle, block) != cudaSuccess) return false;  // expect: uncleared-early-exit
  return true;
}
void share(cudaIpcMemHandle_t* handle, void* block) {
  if (!export_handle(handle, block)) through_host();
}

int copy_peer(void* to, void* from) {
  if (cudaMemcpyPeer(to, 1, from, 0, 4) != cudaSuccess) return -1;  // expect: uncleared-early-exit
  return 0;
}
void copy(void* to, void* from) {
  int result = copy_peer(to, from);
  if (result >= 0) return;
  through_host();
}

bool select(int device) {
  if (cudaSetDevice(device) != cudaSuccess) return false;
  return true;
}
bool gives_up() {
  if (!select(0)) {
    close_all();
    return false;
  }
  through_host();
  return true;
}
void stops() {
  if (!select(0)) std::abort();
  through_host();
}
