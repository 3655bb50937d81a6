#define RUNTIME(call) do { cudaError_t e = (cudaError_t)(call); if (e != cudaSuccess) exit(1); } while (0)
#define DRIVER(call) do { auto r = (call); if (r != CUDA_SUCCESS) exit(1); } while (0)
#define ANY(call) do { if ((call) != 0) exit(1); } while (0)

void compared() { if (cuInit(0) != cudaSuccess) exit(1); }  // expect: status-mismatch
void reversed(void* p) { if (CUDA_SUCCESS != cudaFree(p)) exit(1); }  // expect: status-mismatch
void library(cublasHandle_t h) { if (cublasDestroy(h) != cudaSuccess) exit(1); }  // expect: status-mismatch
void checked() { RUNTIME(cuInit(0)); }  // expect: status-mismatch
void checked_by_comparison(void* p) { DRIVER(cudaFree(p)); }  // expect: status-mismatch

void stored() {
  auto result = cuInit(0);
  if (result == cudaErrorNoDevice) exit(1);  // expect: status-mismatch
}

void decoded() {
  CUresult result = cuInit(0);
  if (result) puts(cudaGetErrorString((cudaError_t)result));  // expect: status-mismatch
}

void switched() {
  switch (cuInit(0)) { case cudaErrorNoDevice: exit(1); }  // expect: status-mismatch
}

void reused(void* p) {
  int status = cuInit(0);
  if (status != CUDA_SUCCESS) exit(1);
  status = cudaFree(p);
  if (status != cudaSuccess) exit(1);
}

void scoped(void* p) {
  { auto status = cuInit(0); DRIVER(status); }
  { auto status = cudaFree(p); RUNTIME(status); }
}

void fitting(void* p, size_t n, cublasLtHandle_t h) {
  ANY(cuInit(0));
  ANY(cudaFree(p));
  RUNTIME(cub::DeviceReduce::Sum(p, n, p, p, 1));  // expect: use-after-free
  RUNTIME(to_runtime(cuInit(0)));
  RUNTIME(cuInit(0) == CUDA_SUCCESS ? cudaSuccess : cudaErrorUnknown);
  if (cublasLtDestroy(h) != CUBLAS_STATUS_SUCCESS) exit(1);
}
