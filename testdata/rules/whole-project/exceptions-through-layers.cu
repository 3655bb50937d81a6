#include <cuda_runtime.h>

#define RAISE_AS(Kind, text) throw Kind(text)
#define RAISE(text) RAISE_AS(std::runtime_error, text)
#define MUST(call) { cudaError_t code = (call); if (code != cudaSuccess) RAISE(cudaGetErrorString(code)); }  // expect: uncleared-early-exit

void inner() noexcept { MUST(cudaDeviceSynchronize()); }  // expect: throwing-cleanup
// No exception gets out of `inner`.
void outer() noexcept { inner(); }
