// The macro's helper has an overload that the macro's own header does not see.
#include "blas_check.h"

void bind(cublasHandle_t handle, cudaStream_t stream) {
  MUST(cublasSetStream(handle, stream));
  cublasSetStream(handle, stream);  // expect: unchecked-call
}
