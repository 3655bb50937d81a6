// A poll that something else can end, and a timer that something has waited for.
#include <cuda_runtime.h>
#include <chrono>
#include <cstdlib>
#include <thread>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

using Clock = std::chrono::steady_clock;

static bool is_done(cudaEvent_t event) {
  cudaError_t status = cudaEventQuery(event);
  if (status == cudaErrorNotReady) return false;
  MUST(status);
  return true;
}

void through_a_helper(cudaEvent_t event) {
  while (!is_done(event)) std::this_thread::yield();
}

void with_a_deadline(cudaEvent_t event, Clock::time_point deadline) {
  while (cudaEventQuery(event) != cudaSuccess) {
    (void)cudaGetLastError();
    if (Clock::now() > deadline) std::abort();
  }
}

void spins_and_then_blocks(cudaStream_t stream) {
  for (int spin = 0; spin < 1000; ++spin) {
    cudaError_t status = cudaStreamQuery(stream);
    if (status == cudaSuccess) return;
    if (status != cudaErrorNotReady) (void)cudaGetLastError();
  }
  MUST(cudaStreamSynchronize(stream));
}

void clears_and_tries_for_ever(cudaStream_t stream) {
  for (;;) {
    if (cudaStreamQuery(stream) == cudaSuccess) break;  // expect: error-as-not-ready
    (void)cudaGetLastError();
  }
}

float after_a_poll(cudaEvent_t start, cudaEvent_t stop, cudaStream_t stream) {
  MUST(cudaEventRecord(stop, stream));
  through_a_helper(stop);
  float milliseconds = 0;
  MUST(cudaEventElapsedTime(&milliseconds, start, stop));
  return milliseconds;
}

float after_a_download(cudaEvent_t start, cudaEvent_t stop, int* host, const int* device) {
  MUST(cudaEventRecord(stop));
  MUST(cudaMemcpy(host, device, sizeof(int), cudaMemcpyDeviceToHost));
  float milliseconds = 0;
  MUST(cudaEventElapsedTime(&milliseconds, start, stop));
  return milliseconds;
}

float not_ready_is_handled(cudaEvent_t start, cudaEvent_t stop, cudaStream_t stream) {
  MUST(cudaEventRecord(stop, stream));
  float milliseconds = 0;
  cudaError_t status = cudaEventElapsedTime(&milliseconds, start, stop);
  if (status == cudaErrorNotReady) return -1;
  MUST(status);
  return milliseconds;
}

float waits_before_the_record(cudaEvent_t start, cudaEvent_t stop, cudaStream_t stream) {
  MUST(cudaStreamSynchronize(stream));
  MUST(cudaEventRecord(stop, stream));
  float milliseconds = 0;
  MUST(cudaEventElapsedTime(&milliseconds, start, stop));  // expect: elapsed-before-sync
  return milliseconds;
}

class Stopwatch {
 public:
  void stop(cudaStream_t stream) { MUST(cudaEventRecord(stop_, stream)); }
  float milliseconds() const {
    float elapsed = 0;
    MUST(cudaEventElapsedTime(&elapsed, start_, stop_));
    return elapsed;
  }

 private:
  cudaEvent_t start_, stop_;
};

float the_caller_waits(Stopwatch& watch, cudaStream_t stream) {
  watch.stop(stream);
  MUST(cudaStreamSynchronize(stream));
  return watch.milliseconds();
}
