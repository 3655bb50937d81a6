// A copy fails in silence. The program has no check macro, so the fix is the generated warning.
#include <cuda_runtime.h>

int run_later_code();

static void upload(void* table, int value) {
  cudaMemcpy(table, &value, sizeof value, cudaMemcpyHostToDevice);  // expect: unchecked-call
}

int main() {
  upload(nullptr, 7);
  return run_later_code();
}
