#include <rocblas/rocblas.h>

void finish(rocblas_handle handle, const float* scale, float* values) {
  rocblas_sscal(handle, 4, scale, values, 1);  // expect: unchecked-call
  rocblas_destroy_handle(handle);  // expect: unchecked-cleanup
}
