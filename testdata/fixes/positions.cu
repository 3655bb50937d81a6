// A discarded call in every place where one can stand.
#include <cuda_runtime.h>

#include <utility>

#define RELEASE(p) do { cudaFree(p); p = nullptr; } while (0)  // expect: unchecked-cleanup
#define PASS(call) call
#define RELEASE_BOTH(a, b) \
  cudaFree(a); /* expect: unchecked-cleanup */ \
  cudaFreeHost(b); /* expect: unchecked-cleanup */

void positions(void* p, void* q, int n) {
  if (n) cudaFree(p);  // expect: unchecked-cleanup
  else cudaFreeHost(p);  // expect: unchecked-cleanup
  while (n-- > 9) cudaSetDevice(n);  // expect: unchecked-call
  do cudaSetDevice(n); while (n-- > 5);  // expect: unchecked-call
  for (cudaSetDevice(0);  // expect: unchecked-call
       n > 2;
       cudaSetDevice(--n)) {}  // expect: unchecked-call
  cudaFree(p), p = nullptr;  // expect: unchecked-cleanup expect: double-free
  n = (cudaFree(q), n + 1);  // expect: unchecked-cleanup
  n ? cudaFree(p) : cudaSuccess;  // expect: unchecked-cleanup
  n ? cudaFree(p)  // expect: unchecked-cleanup
    : cudaFreeHost(p);  // expect: unchecked-cleanup
  n && cudaFree(p);  // expect: unchecked-cleanup
  !n || cudaFree(p);  // expect: unchecked-cleanup
  (::cudaFree(p));  // expect: unchecked-cleanup
  switch (n) {
    case 0: cudaFree(p); break;  // expect: unchecked-cleanup
    default: cudaFree(q);  // expect: unchecked-cleanup expect: double-free
  }
  cudaMemset(p,  // expect: unchecked-call expect: wrong-argument
             0 /* ) */,
             sizeof(")"));
  PASS(cudaFree(p));  // expect: unchecked-cleanup
  RELEASE(p);
  RELEASE_BOTH(p, q)
  [&] { cudaFree(p); }();  // expect: unchecked-cleanup
}

void template_commas(std::pair<int, int>** p) {
  cudaMalloc<std::pair<int, int>>(p, 8);  // expect: unchecked-call
}

void captured_names(int e, int err, int status, int result) {
  cudaSetDevice(e + err + status + result);  // expect: unchecked-call
}

template <class... T>
void packs(T... arguments) {
  cudaMemset(arguments...);  // expect: unchecked-call
}
template void packs(void*, int, size_t);

cudaError_t prepare();
struct Owner {
  Owner() { prepare(); }  // expect: unchecked-call
  ~Owner() { cudaFree(this->p); }  // expect: unchecked-cleanup
  void* p;
};

// These keep their findings: a warning cannot be printed on the device, and a query is no failure.
__device__ void on_device(void* p) {
#ifdef __CUDACC_RDC__
  cudaFree(p);  // expect: unchecked-cleanup
#endif
}

void flush() {
  cudaStreamQuery(0);  // expect: unchecked-call
}
