// C-style clean-up: labels, flags, and macros that release and reset their argument.
#include <cuda_runtime.h>
#include <cstdlib>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)
#define OR_GOTO(call, label)               \
  do {                                     \
    status = (call);                       \
    if (status != cudaSuccess) goto label; \
  } while (0)
#define OR_RETURN(call)                         \
  do {                                          \
    cudaError_t outcome = (call);               \
    if (outcome != cudaSuccess) return outcome; \
  } while (0)
#define RELEASE(pointer)     \
  do {                       \
    MUST(cudaFree(pointer)); \
    (pointer) = nullptr;     \
  } while (0)
#define RELEASE_DATA(matrix) MUST(cudaFree((matrix).data))

cudaError_t one_label(size_t bytes) {
  cudaError_t status = cudaSuccess;
  void *keys = nullptr, *values = nullptr;
  OR_GOTO(cudaMalloc(&keys, bytes), done);
  OR_GOTO(cudaMalloc(&values, bytes), done);
  OR_GOTO(cudaMemcpy(values, keys, bytes, cudaMemcpyDeviceToDevice), done);
done:
  if (values) MUST(cudaFree(values));
  if (keys) MUST(cudaFree(keys));
  return status;
}

cudaError_t ladder(void** keys_out, void** values_out, size_t bytes) {
  cudaError_t status = cudaSuccess;
  void *keys, *values;
  OR_GOTO(cudaMalloc(&keys, bytes), fail);
  OR_GOTO(cudaMalloc(&values, bytes), free_keys);
  OR_GOTO(cudaMemset(values, 0, bytes), free_values);
  *keys_out = keys;
  *values_out = values;
  return cudaSuccess;
free_values:
  MUST(cudaFree(values));
free_keys:
  MUST(cudaFree(keys));
fail:
  return status;
}

cudaError_t released_early_and_reset(void* data, size_t bytes) {
  cudaError_t status = cudaSuccess;
  void* scratch = nullptr;
  OR_GOTO(cudaMalloc(&scratch, bytes), done);
  OR_GOTO(cudaMemcpy(data, scratch, bytes, cudaMemcpyDeviceToDevice), done);
  RELEASE(scratch);
  OR_GOTO(cudaDeviceSynchronize(), done);
done:
  RELEASE(scratch);
  return status;
}

cudaError_t falls_into_the_label(void* data, size_t bytes) {
  cudaError_t status = cudaSuccess;
  void* scratch = nullptr;
  MUST(cudaMalloc(&scratch, bytes));
  OR_GOTO(cudaMemcpy(data, scratch, bytes, cudaMemcpyDeviceToDevice), done);
  MUST(cudaFree(scratch));
done:
  MUST(cudaFree(scratch));  // expect: double-free
  return status;
}

cudaError_t returns_past_the_label(void* data, size_t bytes) {
  cudaError_t status = cudaSuccess;
  void* scratch = nullptr;
  OR_GOTO(cudaMalloc(&scratch, bytes), done);  // expect: leak-on-failure
  OR_RETURN(cudaMemset(scratch, 0, bytes));
  OR_GOTO(cudaMemcpy(data, scratch, bytes, cudaMemcpyDeviceToDevice), done);
done:
  MUST(cudaFree(scratch));
  return status;
}

struct Matrix { float* data; int rows; };

void field_of_each_argument(size_t bytes) {
  Matrix left, right;
  MUST(cudaMalloc(&left.data, bytes));
  MUST(cudaMalloc(&right.data, bytes));
  RELEASE_DATA(left);
  MUST(cudaMemset(right.data, 0, bytes));
  RELEASE_DATA(right);
}
