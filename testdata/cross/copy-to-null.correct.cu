// A copy fails, and the failure is reported and cleared.
#include "support/fixture.h"
#include "support/warn.h"

static void upload(void* table, int value) {
  WARN(cudaMemcpy(table, &value, sizeof value, cudaMemcpyHostToDevice));
}

int main() {
  upload(nullptr, 7);
  return run_later_code();
}
