// A program is no extension, though a header of its own has a part for one.
#include <cuda_runtime.h>
#include "kernels.h"

bool measure(float* cells) {
  blend<<<1, 32>>>(cells);
  return cudaGetLastError() == cudaSuccess;
}

int main() { return measure(nullptr) ? 0 : 1; }
