// The owner cannot be copied, and is passed by reference.
#include "support/fixture.h"
#include "support/warn.h"

struct Cell {
  Cell() { MUST(cudaMalloc(&data, sizeof(int))); }
  Cell(const Cell&) = delete;
  ~Cell() { WARN(cudaFree(data)); }
  void set(int value) const { MUST(cudaMemcpy(data, &value, sizeof value, cudaMemcpyHostToDevice)); }
  int* data = nullptr;
};

static void set_to_seven(const Cell& cell) { cell.set(7); }

int main() {
  int seen = 0;
  Cell first;
  set_to_seven(first);
  Cell second;
  second.set(8);
  MUST(cudaMemcpy(&seen, first.data, sizeof seen, cudaMemcpyDeviceToHost));
  record_result(seen, 7);
  return run_later_code();
}
