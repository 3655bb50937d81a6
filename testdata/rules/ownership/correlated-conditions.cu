// A path that looks faulty needs two tests to disagree.
#include <cuda_runtime.h>
#include <cstdlib>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

struct Options { bool has_bias; int mode; };

void same_field(const Options& options, size_t bytes) {
  float* bias;
  if (options.has_bias) MUST(cudaMalloc(&bias, bytes));
  MUST(cudaDeviceSynchronize());
  if (options.has_bias) MUST(cudaFree(bias));
}

void same_comparison(size_t bytes) {
  void* scratch;
  if (bytes > 0) MUST(cudaMalloc(&scratch, bytes));
  MUST(cudaDeviceSynchronize());
  if (bytes > 0) MUST(cudaFree(scratch));
}

void ownership_flag(cudaStream_t stream, void* data, size_t bytes) {
  bool is_ours = false;
  if (!stream) {
    MUST(cudaStreamCreate(&stream));
    is_ours = true;
  }
  MUST(cudaMemsetAsync(data, 0, bytes, stream));
  if (is_ours) MUST(cudaStreamDestroy(stream));
}

void differs_from_the_given(void* given, size_t bytes) {
  void* scratch = given;
  if (!given) MUST(cudaMalloc(&scratch, bytes));
  MUST(cudaMemset(scratch, 0, bytes));
  if (scratch != given) MUST(cudaFree(scratch));
}

void early_or_late(void* block, size_t bytes, bool is_memory_short) {
  if (is_memory_short) MUST(cudaFree(block));
  MUST(cudaDeviceSynchronize());
  if (!is_memory_short) {
    MUST(cudaMemset(block, 0, bytes));
    MUST(cudaFree(block));
  }
}

void exclusive_modes(const Options& options, void* block) {
  if (options.mode == 1) MUST(cudaFree(block));
  if (options.mode == 2) MUST(cudaFreeAsync(block, 0));
}

void last_round(void* block, size_t bytes, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    MUST(cudaMemset(block, round, bytes));
    if (round == rounds - 1) MUST(cudaFree(block));
  }
}

static bool release_if_idle(void* block, int users) {
  if (users > 0) return false;
  MUST(cudaFree(block));
  return true;
}

void result_tells(void* block, size_t bytes, int users) {
  if (release_if_idle(block, users)) return;
  MUST(cudaMemset(block, 0, bytes));
}

void space_by_flag(size_t bytes, bool is_on_device) {
  float* cells = nullptr;
  if (is_on_device) MUST(cudaMalloc(&cells, bytes));
  else MUST(cudaMallocHost(&cells, bytes));
  if (!is_on_device) cells[0] = 1;
  if (is_on_device) MUST(cudaFree(cells));
  else MUST(cudaFreeHost(cells));
}

void alternative_builds(void* block, cudaStream_t stream) {
#if CUDART_VERSION >= 11020
  MUST(cudaFreeAsync(block, stream));
#else
  MUST(cudaFree(block));
#endif
}

void branch_forgets_to_return(size_t bytes, bool is_cancelled) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  if (is_cancelled) {
    MUST(cudaFree(block));
  }
  MUST(cudaFree(block));  // expect: double-free
}

void one_choice_in_two_spellings(size_t bytes, int splits) {
  void* whole = nullptr;
  if (splits > 1) {
    bytes /= splits;
  } else {
    MUST(cudaMalloc(&whole, bytes));
  }
  if (splits == 1) MUST(cudaFree(whole));
}

void either_of_two(size_t bytes, bool has_bias, bool has_scale) {
  void* table = nullptr;
  if (has_bias || has_scale) MUST(cudaMalloc(&table, bytes));
  if (has_bias || has_scale) MUST(cudaFree(table));
}

void opposite_comparison(size_t count) {
  void* table = nullptr;
  if (count > 1) MUST(cudaMalloc(&table, count));
  if (count <= 1) return;
  MUST(cudaFree(table));
}

void another_comparison(size_t count) {
  void* table = nullptr;
  if (count > 1) MUST(cudaMalloc(&table, count));  // expect: missing-free
  if (count >= 64) return;
  MUST(cudaFree(table));
}

void only_the_release_is_conditional(size_t bytes, bool is_last) {
  void* table = nullptr;
  MUST(cudaMalloc(&table, bytes));  // expect: missing-free
  if (is_last) MUST(cudaFree(table));
}
