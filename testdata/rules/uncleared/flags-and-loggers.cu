// What a failure leads to can depend on a flag, and a logger's own assertions say nothing about it.
#include <cuda_runtime.h>
#include <cassert>
#include <cstdio>
#include <cstdlib>

inline void verify(cudaError_t code, int line, bool fatal = true) {
  if (code != cudaSuccess) {
    std::fprintf(stderr, "%d: %s\n", line, cudaGetErrorString(code));
    if (fatal) std::exit(1);
  }
}
#define MUST(call) { verify((call), __LINE__); }
#define MAY(call) { verify((call), __LINE__, false); }  // expect: uncleared-error

void log_line(int level, const char* format, ...) {
  assert(format);
  if (level > 0) std::puts(format);
}
#define NOTE(call) do { cudaError_t e = (call); if (e != cudaSuccess) log_line(1, "%d", e); } while (0)  // expect: uncleared-error

void use(void* p) {
  MUST(cudaMemset(p, 0, 4));
  MAY(cudaMemset(p, 0, 4));
  NOTE(cudaMemset(p, 0, 4));
}

// Only clean-up follows before the process ends.
int main() {
  void* p = nullptr;
  if (cudaMalloc(&p, 4) != cudaSuccess) std::puts("no memory");
  MUST(cudaFree(p));
}
