// The wait is an event, a poll, a helper or the caller's, or the host touches other memory.
#include <cuda_runtime.h>
#include <cstdlib>
#include <cstring>
#include <vector>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

void double_buffered(char* device, const char* input, size_t chunk, int chunks, cudaStream_t stream) {
  char* staging[2];
  cudaEvent_t sent[2];
  for (int slot = 0; slot < 2; ++slot) {
    MUST(cudaMallocHost(&staging[slot], chunk));
    MUST(cudaEventCreate(&sent[slot]));
  }
  for (int i = 0; i < chunks; ++i) {
    int slot = i % 2;
    if (i >= 2) MUST(cudaEventSynchronize(sent[slot]));
    std::memcpy(staging[slot], input + i * chunk, chunk);
    MUST(cudaMemcpyAsync(device + i * chunk, staging[slot], chunk, cudaMemcpyHostToDevice, stream));
    MUST(cudaEventRecord(sent[slot], stream));
  }
  MUST(cudaStreamSynchronize(stream));
  for (int slot = 0; slot < 2; ++slot) {
    MUST(cudaFreeHost(staging[slot]));
    MUST(cudaEventDestroy(sent[slot]));
  }
}

void each_round_has_its_own_part(int* device, int count, cudaStream_t stream) {
  int* staging = nullptr;
  MUST(cudaMallocHost(&staging, count * sizeof(int)));
  for (int i = 0; i < count; ++i) {
    staging[i] = i;
    MUST(cudaMemcpyAsync(device + i, staging + i, sizeof(int), cudaMemcpyHostToDevice, stream));
  }
  MUST(cudaStreamSynchronize(stream));
  MUST(cudaFreeHost(staging));
}

// Reading a source is harmless, and `cudaFreeHost` waits.
int source_is_only_read(int* device, cudaStream_t stream) {
  int* staging = nullptr;
  MUST(cudaMallocHost(&staging, sizeof(int)));
  *staging = 7;
  MUST(cudaMemcpyAsync(device, staging, sizeof(int), cudaMemcpyHostToDevice, stream));
  int sent = *staging;
  MUST(cudaFreeHost(staging));
  return sent;
}

// The stream orders the second copy after the first.
void relayed(int* to, const int* from, int* staging, cudaStream_t stream) {
  MUST(cudaMemcpyAsync(staging, from, sizeof(int), cudaMemcpyDeviceToHost, stream));
  MUST(cudaMemcpyAsync(to, staging, sizeof(int), cudaMemcpyHostToDevice, stream));
}

static void start_download(int* host, const int* device, cudaStream_t stream) {
  MUST(cudaMemcpyAsync(host, device, sizeof(int), cudaMemcpyDeviceToHost, stream));
}
static void finish(cudaStream_t stream) { MUST(cudaStreamSynchronize(stream)); }

int caller_waits(const int* device, cudaStream_t stream) {
  int total = 0;
  start_download(&total, device, stream);
  finish(stream);
  return total;
}

int polled(const int* device, cudaStream_t stream) {
  int total = 0;
  start_download(&total, device, stream);
  cudaError_t status;
  do status = cudaStreamQuery(stream);
  while (status == cudaErrorNotReady);
  MUST(status);
  return total;
}

size_t only_the_size_is_read(const int* device, std::vector<int>& host, cudaStream_t stream) {
  MUST(cudaMemcpyAsync(host.data(), device, host.size() * sizeof(int), cudaMemcpyDeviceToHost, stream));
  return host.size();
}

void static_source(int* device, cudaStream_t stream) {
  static const int zero = 0;
  MUST(cudaMemcpyAsync(device, &zero, sizeof zero, cudaMemcpyHostToDevice, stream));
}

void waited_for_in_a_later_loop(const int* device, cudaStream_t* streams, int count) {
  std::vector<int> totals(count);
  for (int i = 0; i < count; ++i) start_download(&totals[i], device + i, streams[i]);
  for (int i = 0; i < count; ++i) finish(streams[i]);
}

int caller_forgets(const int* device, cudaStream_t stream) {
  int total = 0;
  start_download(&total, device, stream);  // expect: pageable-copy-in-flight
  return total;
}

class Counter {
 public:
  Counter() { MUST(cudaMallocHost(&mirror_, sizeof(int))); }
  ~Counter() { MUST(cudaFreeHost(mirror_)); }
  int read(const int* device, cudaStream_t stream, cudaEvent_t arrived) {
    MUST(cudaMemcpyAsync(mirror_, device, sizeof(int), cudaMemcpyDeviceToHost, stream));
    MUST(cudaEventRecord(arrived, stream));
    MUST(cudaEventSynchronize(arrived));
    return *mirror_;
  }
  // Only the stream waits for the event, not the host.
  int read_early(const int* device, cudaStream_t stream, cudaEvent_t arrived) {
    MUST(cudaMemcpyAsync(mirror_, device, sizeof(int), cudaMemcpyDeviceToHost, stream));  // expect: copy-in-flight
    MUST(cudaEventRecord(arrived, stream));
    MUST(cudaStreamWaitEvent(stream, arrived));
    return *mirror_;
  }

 private:
  int* mirror_;
};
