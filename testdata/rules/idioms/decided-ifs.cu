// A `#define` above decides an `#if`, and comparisons of one name exclude each other.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

#define USE_POOL 0
#define LEVEL 2
#define TRACED
#ifdef SOME_BUILD
#define MAYBE 0
#endif
#define GONE
#undef GONE

void decided(void* block) {
#if USE_POOL
  cudaFreeAsync(block, 0);
#elif LEVEL >= 2 && defined(TRACED)
  cudaFree(block);  // expect: unchecked-cleanup
#elif OTHER
  cudaFreeHost(block);
#else
  cudaFreeHost(block);
#endif
#if !defined TRACED || (LEVEL < 1 && OTHER)
  cudaDeviceReset();
#endif
}

void undecided() {
#if MAYBE
  cudaSetDevice(0);  // expect: unchecked-call
#endif
#ifndef GONE
  cudaSetDevice(1);  // expect: unchecked-call
#endif
#ifdef USE_POOL
  cudaSetDevice(2);  // expect: unchecked-call
#endif
}

void release(void* block) {
#if USE_POOL
  MUST(cudaFree(block));
#endif
}
void keeps(void* block) {
  release(block);
  MUST(cudaMemset(block, 0, 4));
}

void by_mode(void* block) {
#if MODE == 1
  MUST(cudaFree(block));
#endif
#if MODE == 2
  MUST(cudaMemset(block, 0, 4));
#endif
}

void by_version(void* block) {
#if CUDART_VERSION < 11020
  MUST(cudaFree(block));
#endif
#if CUDART_VERSION >= 11020
  MUST(cudaFreeAsync(block, 0));
#endif
}

void by_back_end(void* block) {
#ifdef TREE_HAS_CUDA
  MUST(cudaFree(block));
#endif
#ifdef TREE_HAS_HIP
  MUST(hipMemset(block, 0, 4));
#endif
}

void overlapping(void* block) {
#if CUDART_VERSION >= 11020
  MUST(cudaFree(block));
#endif
#if CUDART_VERSION >= 11020
  MUST(cudaMemset(block, 0, 4));  // expect: use-after-free
#endif
}

__global__ void step();
void pooled_step() { step<<<1, 1>>>(); }
void run() {
#if USE_POOL
  pooled_step();
#endif
  MUST(cudaGetLastError());
}
