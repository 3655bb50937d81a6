#include "hot/gpu.h"

void on_default(float* to, float* from, cudaEvent_t done) {
  scale<<<1, 32>>>(to); // expect: forbidden-call
  scale<<<1, 32, 0, nullptr>>>(to); // expect: forbidden-call
  scale<<<1, 32, 0, cudaStreamLegacy>>>(to); // expect: forbidden-call
  RUN(clear); // expect: forbidden-call
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(to, from, 4, cudaMemcpyDeviceToDevice)); // expect: forbidden-call
  CHECK(cudaMemcpyAsync(to, from, 4, cudaMemcpyDeviceToDevice)); // expect: forbidden-call
  CHECK(cudaEventRecord(done, 0)); // expect: forbidden-call
}

template <class... Rest>
void on_another(float* to, float* from, cudaStream_t stream, Rest... rest) {
  scale<<<1, 32, 0, stream>>>(to);
  scale<<<1, 32, 0, cudaStreamPerThread>>>(to);
  CHECK(cudaGetLastError());
  CHECK(cudaMemsetAsync(to, 0, 4, stream));
  CHECK(cudaMemsetAsync(to, 0, rest...));
  COPY(to, from, 4, cudaMemcpyDeviceToDevice, stream);
}
