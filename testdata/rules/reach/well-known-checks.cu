void checks_only_when_debugging(float* values, cudaStream_t stream) {
  scale<<<1, 32, 0, stream>>>(values);  // expect: unchecked-launch
  sync_check_cuda_error(stream);
}

float checks_and_waits() {
  float* values;
  STD_CUDA_CHECK(cudaMallocManaged(&values, 4));
  scale<<<1, 32>>>(values);
  CUTE_CHECK_LAST();
  float first = values[0];
  STD_CUDA_CHECK(cudaFree(values));
  return first;
}

struct Owner {
  ~Owner() {
    STD_CUDA_CHECK(cudaFree(block));  // expect: throwing-cleanup
    C10_CUDA_DRIVER_CHECK(cuMemFree(pointer));  // expect: throwing-cleanup
    C10_HIP_CHECK(hipFree(other));  // expect: throwing-cleanup
  }
};

void asserts(float* values) {
  ABSL_DCHECK_EQ(cudaMemset(values, 0, 4), cudaSuccess);  // expect: call-in-assert
}
