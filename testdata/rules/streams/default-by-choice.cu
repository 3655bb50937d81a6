// Where the default stream is a mistake, and where it is a choice.
#include <cuda_runtime.h>

#include <cstdlib>
#include <cub/cub.cuh>
#include <thrust/fill.h>

#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

__global__ void fill(float* out, int count);
struct Context { cudaStream_t stream; };
cudaStream_t get_default_stream();

void launch_helper(float* out, int count) {
  fill<<<1, 32>>>(out, count);
  MUST(cudaGetLastError());
}

void through_a_helper(float* out, int count, cudaStream_t stream) {
  launch_helper(out, count);  // expect: wrong-stream
  MUST(cudaStreamSynchronize(stream));
}

void in_a_lambda(float* out, int count, cudaStream_t stream) {
  dispatch(count, [&] {
    fill<<<1, 32>>>(out, count);  // expect: wrong-stream
    MUST(cudaGetLastError());
  });
}

void in_a_field(Context* context, float* out, int count) {
  fill<<<1, 32, 0, context->stream>>>(out, count);
  fill<<<1, 32, 0, 0>>>(out, count);  // expect: wrong-stream
  MUST(cudaGetLastError());
}

void libraries(void* scratch, size_t bytes, float* in, float* out, int count, cudaStream_t stream) {
  MUST(cub::DeviceReduce::Sum(nullptr, bytes, in, out, count));
  MUST(cub::DeviceReduce::Sum(scratch, bytes, in, out, count));  // expect: wrong-stream
  MUST(cub::DeviceReduce::Sum(scratch, bytes, in, out, count, stream));
  thrust::fill(thrust::device, in, in + count, 0.0f);  // expect: wrong-stream
  thrust::fill(thrust::cuda::par.on(stream), in, in + count, 0.0f);
}

void handle_without_stream(float* values, int count, const float* factor, cudaStream_t stream) {
  cublasHandle_t handle;
  if (cublasCreate(&handle)) std::abort();
  if (cublasSscal(handle, count, factor, values, 1)) std::abort();  // expect: wrong-stream
  if (cublasSetStream(handle, stream)) std::abort();
  if (cublasSscal(handle, count, factor, values, 1)) std::abort();
  if (cublasDestroy(handle)) std::abort();
}

void blocking_calls(float* out, float* other, float* host, int count, cudaStream_t stream) {
  MUST(cudaMemset(other, 0, 64));
  fill<<<1, 32, 0, stream>>>(out, count);
  MUST(cudaGetLastError());
  MUST(cudaMemcpy(host, out, 64, cudaMemcpyDeviceToHost));  // expect: wrong-stream
}

void only_without_a_stream(float* out, int count, cudaStream_t stream) {
  if (stream == nullptr) fill<<<1, 32>>>(out, count);
  else fill<<<1, 32, 0, stream>>>(out, count);
  MUST(cudaGetLastError());
}

void fills_its_own_buffer(float** out, int count, cudaStream_t stream) {
  MUST(cudaMalloc(out, 128));
  fill<<<1, 32>>>(*out, count);
  MUST(cudaGetLastError());
  MUST(cudaDeviceSynchronize());
}

void has_only_the_default(float* out, int count) {
  cudaStream_t stream = get_default_stream();
  fill<<<1, 32, 0, stream>>>(out, count);
  launch_helper(out, count);
}

void ignores_its_stream(int* flag, cudaStream_t stream = nullptr) { MUST(cudaGetDevice(flag)); }
void leaves_out_an_idle_stream(int* flag, cudaStream_t stream) { ignores_its_stream(flag); }

class Blocking {
 public:
  Blocking() { MUST(cudaStreamCreate(&stream_)); }
  ~Blocking() { MUST(cudaStreamDestroy(stream_)); }
  void run(float* out, int count) {
    fill<<<1, 32, 0, stream_>>>(out, count);
    fill<<<1, 32>>>(out, count);
    MUST(cudaGetLastError());
  }

 private:
  cudaStream_t stream_;
};
