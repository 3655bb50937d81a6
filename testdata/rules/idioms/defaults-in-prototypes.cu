// A default argument may stand in the prototype.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

#include <cstdio>
__global__ void step();

void report(cudaError_t code, int line, bool stops = true);
void report(cudaError_t code, int line, bool stops) {
  if (code == cudaSuccess) return;
  std::printf("line %d\n", line);
  if (stops) std::abort();
}
#define REPORT(call) report((call), __LINE__)
void wait() { REPORT(cudaDeviceSynchronize()); }

namespace gpu {
void verify(const char* what, cudaError_t code = ::cudaGetLastError(), bool is_quiet = false);
}
void checked() {
  step<<<1, 1>>>();
  gpu::verify("step");
}
void unchecked() {
  step<<<1, 1>>>();  // expect: unchecked-launch
  gpu::verify("step", cudaStreamSynchronize(0));
}
