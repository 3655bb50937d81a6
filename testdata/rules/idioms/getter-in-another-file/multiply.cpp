#include <cuda_runtime.h>
#include "convert.h"
void multiply(float* values) {
  const convert_t convert = converter_for(0);
  convert(values);
  if (cudaGetLastError() != cudaSuccess) abort();
}
