#include "solver.h"

void Solver::release_buffers() {
  MUST(cudaFree(residual_));
  MUST(cudaFree(staging_));  // expect: mismatched-free
}

Solver::~Solver() {
  release_buffers();
  MUST(cudaStreamDestroy(stream_));
}
