#include <hipblas/hipblas.h>

void finish(hipblasHandle_t handle, const float* scale, float* values) {
  hipblasSscal(handle, 4, scale, values, 1);  // expect: unchecked-call
  hipblasDestroy(handle);  // expect: unchecked-cleanup
}
