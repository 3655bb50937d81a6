// Each call's own status is checked, so both failures are reported.
#include "support/fixture.h"
#include "support/warn.h"

static void prepare(void* table, int device) {
  WARN(cudaSetDevice(device));
  WARN(cudaMemset(table, 0, 256));
}

int main() {
  MUST(cudaSetDevice(0));
  prepare(nullptr, 1000);
  return run_later_code();
}
