#include "solver.h"

void Solver::set_up(size_t bytes) {
  MUST(cudaMalloc(&residual_, bytes));
  MUST(cudaMalloc(&direction_, bytes));  // expect: member-not-freed
  MUST(cudaMallocHost(&staging_, bytes));
  MUST(cudaStreamCreate(&stream_));
}

void Plugin::set_up(size_t bytes) { MUST(cudaMalloc(&state_, bytes)); }
