// The parameter is a copy, and its destructor frees the caller's memory. The next allocation gets that address.
#include "support/fixture.h"
#include "support/warn.h"

struct Cell {
  Cell() { MUST(cudaMalloc(&data, sizeof(int))); }
  ~Cell() { WARN(cudaFree(data)); }
  void set(int value) const { MUST(cudaMemcpy(data, &value, sizeof value, cudaMemcpyHostToDevice)); }
  int* data = nullptr;
};

static void set_to_seven(Cell cell) { cell.set(7); }

int main() {
  int seen = 0;
  Cell first;
  set_to_seven(first);  // expect: copied-owner
  Cell second;
  second.set(8);
  MUST(cudaMemcpy(&seen, first.data, sizeof seen, cudaMemcpyDeviceToHost));
  record_result(seen, 7);
  return run_later_code();
}
