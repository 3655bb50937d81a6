// The settings win over the built-in table and over a definition.
#define DEFINED_OTHERWISE(call) call

Owner::~Owner() {
  C10_CUDA_CHECK(cudaFree(p));  // expect: unchecked-cleanup
  DEFINED_OTHERWISE(cudaFree(p));  // expect: throwing-cleanup expect: double-free
  if (cudaFree(p)) die();
  (void)cudaFree(p);  // expect: unchecked-cleanup
  static_cast<void>(cudaSetDevice(0));  // expect: unchecked-call
  (void)cudaGetLastError();
}
