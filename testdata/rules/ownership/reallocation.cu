// A name that was released gets a new value before its next use.
#include <cuda_runtime.h>
#include <cstdlib>
#include <utility>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

__global__ void relax(float* to, const float* from);

static void grow(float*& block, size_t bytes) {
  MUST(cudaFree(block));
  MUST(cudaMalloc(&block, bytes));
}

static void release(float** block) {
  MUST(cudaFree(*block));
  *block = nullptr;
}

void refill(float** block, size_t bytes);

void grown_by_a_helper(size_t bytes) {
  float* cells = nullptr;
  grow(cells, bytes);
  grow(cells, 2 * bytes);
  MUST(cudaMemset(cells, 0, 2 * bytes));
  release(&cells);
  release(&cells);
}

void refilled_out_of_sight(float* cells, size_t bytes) {
  MUST(cudaFree(cells));
  refill(&cells, bytes);
  MUST(cudaMemset(cells, 0, bytes));
  MUST(cudaFree(cells));
}

void ping_pong(size_t bytes, int steps) {
  float *front = nullptr, *back = nullptr;
  MUST(cudaMalloc(&front, bytes));
  MUST(cudaMalloc(&back, bytes));
  for (int step = 0; step < steps; ++step) {
    relax<<<1, 32>>>(back, front);
    MUST(cudaGetLastError());
    std::swap(front, back);
  }
  MUST(cudaFree(front));
  MUST(cudaFree(back));
}

void swapped_between_releases(float* front, float* back) {
  MUST(cudaFree(front));
  std::swap(front, back);
  MUST(cudaFree(front));
}

void each_level_replaces_the_last(size_t bytes, int levels) {
  float* current = nullptr;
  MUST(cudaMalloc(&current, bytes));
  for (int level = 0; level < levels; ++level) {
    float* next = nullptr;
    MUST(cudaMalloc(&next, bytes));
    MUST(cudaMemcpy(next, current, bytes, cudaMemcpyDeviceToDevice));
    MUST(cudaFree(current));
    current = next;
  }
  MUST(cudaFree(current));
}

struct Block { void* data; Block* next; };

void release_chain(Block* head) {
  for (Block* block = head; block; block = block->next) MUST(cudaFree(block->data));
}

void allocated_after_the_reset(size_t bytes) {
  float* cells = nullptr;
  MUST(cudaMalloc(&cells, bytes));
  MUST(cudaFree(cells));
  MUST(cudaDeviceReset());
  MUST(cudaMalloc(&cells, bytes));
  MUST(cudaFree(cells));
}

void copied_after_the_release(float*& cells, size_t bytes) {
  float* larger = nullptr;
  MUST(cudaMalloc(&larger, 2 * bytes));
  MUST(cudaFree(cells));
  MUST(cudaMemcpy(larger, cells, bytes, cudaMemcpyDeviceToDevice));  // expect: use-after-free
  cells = larger;
}

// The helper resets only its own copy of the pointer.
static void release_copy(float* block) {
  MUST(cudaFree(block));
  block = nullptr;
}

void reset_does_not_reach_the_caller(size_t bytes) {
  float* cells = nullptr;
  MUST(cudaMalloc(&cells, bytes));
  release_copy(cells);
  MUST(cudaFree(cells));  // expect: double-free
}
