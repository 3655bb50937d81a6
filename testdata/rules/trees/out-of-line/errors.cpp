#include "errors.h"
void gpu::forget() { (void)cudaGetLastError(); }
void gpu::verify(int status, const char* file) {
  if (static_cast<cudaError_t>(status) == cudaSuccess) return;
  forget();
  throw std::runtime_error(file);
}
