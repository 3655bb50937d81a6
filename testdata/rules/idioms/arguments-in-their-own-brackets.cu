// A macro is given a function, and its arguments in brackets.
#include <cuda_runtime.h>
#include <cstdlib>
#define RUN(function, arguments) do { cudaError_t e = function arguments; if (e != cudaSuccess) std::abort(); } while (0)
#define RUN_HERE(function, arguments) RUN(function, arguments)
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

float timed(cudaEvent_t start, cudaEvent_t stop, const float* from) {
  float* cells = nullptr;
  RUN_HERE(cudaMalloc, (&cells, 64));
  MUST(cudaMemcpyAsync(cells, from, 64, cudaMemcpyHostToDevice));
  MUST(cudaEventRecord(stop));
  RUN_HERE(cudaDeviceSynchronize, ());
  float elapsed;
  MUST(cudaEventElapsedTime(&elapsed, start, stop));
  RUN(cudaFree, (cells));
  return elapsed;
}

void leaks() {
  float* cells = nullptr;
  RUN(cudaMalloc, (&cells, 64));  // expect: missing-free
}
