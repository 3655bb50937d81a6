// Faults, each beside correct code that looks like it.
#include <cuda_runtime.h>

#define MUST(call) do { if ((call) != 0) abort(); } while (0)

struct Grid { float* cells; };

Grid* nested_on_device() {
  Grid* grid;
  MUST(cudaMalloc(&grid, sizeof(Grid)));
  MUST(cudaMalloc(&grid->cells, 64));  // expect: wrong-memory-space
  return grid;
}

Grid* nested_in_managed() {
  Grid* grid;
  MUST(cudaMallocManaged(&grid, sizeof(Grid)));
  MUST(cudaMalloc(&grid->cells, 64));
  return grid;
}

void waits_for_the_start(cudaEvent_t start, cudaEvent_t stop, float* milliseconds) {
  MUST(cudaEventRecord(start));
  MUST(cudaEventRecord(stop));
  MUST(cudaEventSynchronize(start));
  MUST(cudaEventElapsedTime(milliseconds, start, stop));  // expect: elapsed-before-sync
}

int default_on_failure() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) {
    (void)cudaGetLastError();
    return count;
  }
  return 1;
}

cudaError_t hint_may_fail(const void* kernel) {
  if (cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferL1) != cudaSuccess) {
    printf("no cache hint\n");
    (void)cudaGetLastError();
  }
  return cudaSuccess;
}

void action(void* block) {
  if (cudaFree(block) != cudaSuccess) {
    (void)cudaGetLastError();
    throw 1;
  }
}

template <class Function>
struct Guard {
  Function action;
  ~Guard() { action(nullptr); }
};

float waits_in_a_like_loop(cudaStream_t* streams, int count) {
  float* total;
  MUST(cudaMallocManaged(&total, 4));
  int index = 0;
  while (index != count) MUST(cudaLaunchKernel(add, 1, 1, nullptr, 0, streams[index++]));
  index = 0;
  while (index != count) MUST(cudaStreamSynchronize(streams[index++]));
  float result = *total;
  MUST(cudaFree(total));
  return result;
}

void code_in_two_namespaces() {
  cublasHandle_t handle;
  if (cublasCreate(&handle) != plugin::internal::CUBLAS_STATUS_SUCCESS) throw 1;
  MUST(cublasDestroy(handle));
}

void abandon_capture(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  (void)cudaStreamEndCapture(stream, &graph);
}

#define RELEASE_BOTH() do { MUST(cudaFree(first)); MUST(cudaFree(second)); } while (0)

void earliest_use_is_reported(float* first, float* second) {
  RELEASE_BOTH();
  MUST(cudaMemset(second, 0, 4));  // expect: use-after-free
  MUST(cudaMemset(first, 0, 4));
}
