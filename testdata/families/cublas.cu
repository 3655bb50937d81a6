#include <cublas_v2.h>

void finish(cublasHandle_t handle, const float* factor, float* values) {
  cublasSscal(handle, 4, factor, values, 1);  // expect: unchecked-call
  cublasDestroy(handle);  // expect: unchecked-cleanup
}
