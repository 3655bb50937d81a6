// The copy is given the number of elements, so it moves only the first quarter of them.
#include "support/fixture.h"

static void upload(const int* values, int** on_device, int count) {
  MUST(cudaMalloc(on_device, count * sizeof(int)));
  MUST(cudaMemset(*on_device, 0, count * sizeof(int)));
  MUST(cudaMemcpy(*on_device, values, count, cudaMemcpyHostToDevice));  // expect: wrong-size
}

int main() {
  const int values[4] = {1, 2, 3, 4};
  int* on_device = nullptr;
  int last = 0;
  upload(values, &on_device, 4);
  MUST(cudaMemcpy(&last, on_device + 3, sizeof last, cudaMemcpyDeviceToHost));
  record_result(last, 4);
  MUST(cudaFree(on_device));
  return run_later_code();
}
