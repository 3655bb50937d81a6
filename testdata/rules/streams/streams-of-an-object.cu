// Two streams of one object, ordered by events or not.
#include <cuda_runtime.h>

#include <cstdlib>

#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

__global__ void produce(float* out) { out[threadIdx.x] = 1; }
__global__ void consume(float* in, float* out) { atomicAdd(&out[0], in[threadIdx.x]); }

static void start(float* buffer, cudaStream_t stream) {
  produce<<<1, 32, 0, stream>>>(buffer);
  MUST(cudaGetLastError());
}

class Pipeline {
 public:
  Pipeline() {
    MUST(cudaStreamCreate(&first_));
    MUST(cudaStreamCreate(&second_));
    MUST(cudaEventCreate(&done_));
  }
  ~Pipeline() {
    MUST(cudaEventDestroy(done_));
    MUST(cudaStreamDestroy(first_));
    MUST(cudaStreamDestroy(second_));
  }
  void through_a_helper(float* middle, float* out) {
    start(middle, first_);
    consume<<<1, 32, 0, second_>>>(middle, out);  // expect: stream-race
    MUST(cudaGetLastError());
  }
  void waits_too_early(float* middle, float* out) {
    MUST(cudaEventRecord(done_, first_));
    start(middle, first_);
    MUST(cudaStreamWaitEvent(second_, done_));
    MUST(cudaFreeAsync(middle, second_));  // expect: stream-race
  }
  void ordered(float* middle, float* out) {
    start(middle, first_);
    MUST(cudaEventRecord(done_, first_));
    MUST(cudaStreamWaitEvent(second_, done_));
    consume<<<1, 32, 0, second_>>>(middle, out);
    MUST(cudaGetLastError());
  }
  void both_only_read(float* shared, float* one, float* other) {
    consume<<<1, 32, 0, first_>>>(shared, one);
    MUST(cudaMemcpyAsync(other, shared, 64, cudaMemcpyDeviceToDevice, second_));
    MUST(cudaGetLastError());
  }
  void halves(float* buffer) {
    start(buffer, first_);
    start(buffer + 32, second_);
  }
  void forks_in_a_capture(float* one, float* other, cudaGraph_t* graph) {
    MUST(cudaStreamBeginCapture(first_, cudaStreamCaptureModeRelaxed));
    MUST(cudaEventRecord(done_, first_));
    MUST(cudaStreamWaitEvent(second_, done_));
    MUST(cudaMemsetAsync(one, 0, 64, second_));
    MUST(cudaStreamEndCapture(first_, graph));  // expect: call-during-capture
  }
  void joins_in_a_capture(float* one, float* other, cudaGraph_t* graph) {
    MUST(cudaStreamBeginCapture(first_, cudaStreamCaptureModeRelaxed));
    MUST(cudaEventRecord(done_, first_));
    MUST(cudaStreamWaitEvent(second_, done_));
    MUST(cudaMemsetAsync(one, 0, 64, second_));
    MUST(cudaEventRecord(done_, second_));
    MUST(cudaStreamWaitEvent(first_, done_));
    MUST(cudaStreamEndCapture(first_, graph));
  }

 private:
  cudaStream_t first_, second_;
  cudaEvent_t done_;
};
