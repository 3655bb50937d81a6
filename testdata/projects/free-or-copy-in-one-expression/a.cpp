#include <cuda_runtime_api.h>
void *spare;
void run() {
  int to, from = 4;
  spare ? cudaFree(spare) : cudaMemcpy(&to, &from, 4, cudaMemcpyDeviceToHost);  // safe: LOG(
}
