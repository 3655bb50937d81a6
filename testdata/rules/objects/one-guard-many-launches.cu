// A guard that is off by one is one fault, however many launches it lets through.
#include <cuda_runtime.h>
#include <cstdlib>

__global__ void narrow(float* cells);
__global__ void wide(float* cells);

cudaError_t run(float* cells, int batch, bool is_wide) {
  if (batch > 65536) std::abort();
  dim3 grid(1, 1, batch);
  narrow<<<grid, 32>>>(cells);  // expect: invalid-launch
  if (is_wide) wide<<<grid, 64>>>(cells);
  return cudaGetLastError();
}
