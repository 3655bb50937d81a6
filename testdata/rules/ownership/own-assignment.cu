// A class's own `=` need not replace what the object holds.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

struct Grid {
  float* cells;
  Grid& operator=(float value);
};
struct Plain {
  float* cells;
};

void filled(float value) {
  Grid grid;
  MUST(cudaMalloc(&grid.cells, 64));
  grid = value;
  MUST(cudaFree(grid.cells));
}

void filled_through_a_pointer() {
  Grid grid;
  Grid* target = &grid;
  MUST(cudaMalloc(&grid.cells, 64));
  *target = 0;
  MUST(cudaFree(grid.cells));
}

void replaced(Plain other) {
  Plain plain;
  MUST(cudaMalloc(&plain.cells, 64));  // expect: missing-free
  plain = other;
  MUST(cudaFree(plain.cells));
}
