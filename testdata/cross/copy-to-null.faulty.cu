// A copy fails in silence.
#include "support/fixture.h"

static void upload(void* table, int value) {
  cudaMemcpy(table, &value, sizeof value, cudaMemcpyHostToDevice);  // expect: unchecked-call
}

int main() {
  upload(nullptr, 7);
  return run_later_code();
}
