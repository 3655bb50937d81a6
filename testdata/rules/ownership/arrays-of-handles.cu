// Elements are different resources, and a loop stands for all of them.
#include <cuda_runtime.h>
#include <cstdlib>
#include <vector>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

void created_and_destroyed_in_loops(char* data, size_t chunk) {
  cudaStream_t streams[4];
  for (int i = 0; i < 4; ++i) MUST(cudaStreamCreate(&streams[i]));
  for (int i = 0; i < 4; ++i) MUST(cudaMemsetAsync(data + i * chunk, 0, chunk, streams[i]));
  for (int i = 0; i < 4; ++i) {
    MUST(cudaStreamSynchronize(streams[i]));
    MUST(cudaStreamDestroy(streams[i]));
  }
}

void sized_at_run_time(int count) {
  std::vector<cudaEvent_t> events(count);
  for (auto& event : events) MUST(cudaEventCreate(&event));
  for (int i = count; i-- > 0;) MUST(cudaEventDestroy(events[i]));
}

void constant_indices() {
  cudaEvent_t events[2];
  for (int i = 0; i < 2; ++i) MUST(cudaEventCreate(events + i));
  MUST(cudaEventDestroy(events[0]));
  MUST(cudaEventRecord(events[1]));
  MUST(cudaEventDestroy(events[1]));
}

void index_moves_between_releases(void** blocks, int at) {
  MUST(cudaFree(blocks[at]));
  ++at;
  MUST(cudaFree(blocks[at++]));
  MUST(cudaFree(blocks[at++]));
}

void drained(std::vector<cudaEvent_t>& events) {
  while (!events.empty()) {
    MUST(cudaEventDestroy(events.back()));
    events.pop_back();
  }
}

void never_destroyed(char* data, size_t chunk) {
  cudaStream_t streams[4];
  for (int i = 0; i < 4; ++i) MUST(cudaStreamCreate(&streams[i]));  // expect: missing-free
  for (int i = 0; i < 4; ++i) MUST(cudaMemsetAsync(data + i * chunk, 0, chunk, streams[i]));
}

void same_element_twice(cudaEvent_t* events) {
  MUST(cudaEventDestroy(events[0]));
  MUST(cudaEventDestroy(events[0]));  // expect: double-free
}

class Pipeline {
 public:
  explicit Pipeline(int stages) : streams_(stages) {
    for (int i = 0; i < stages; ++i) {
      MUST(cudaStreamCreate(&streams_[i]));
      cudaEvent_t event;
      MUST(cudaEventCreate(&event));
      events_.push_back(event);
    }
  }
  ~Pipeline() {
    for (cudaStream_t stream : streams_) MUST(cudaStreamDestroy(stream));
    for (auto it = events_.begin(); it != events_.end(); ++it) MUST(cudaEventDestroy(*it));
  }

 private:
  std::vector<cudaStream_t> streams_;
  std::vector<cudaEvent_t> events_;
};

class LeakyPipeline {
 public:
  explicit LeakyPipeline(int stages) : streams_(stages), events_(stages) {
    for (int i = 0; i < stages; ++i) {
      MUST(cudaStreamCreate(&streams_[i]));
      MUST(cudaEventCreate(&events_[i]));  // expect: member-not-freed
    }
  }
  ~LeakyPipeline() {
    for (auto& stream : streams_) MUST(cudaStreamDestroy(stream));
  }

 private:
  std::vector<cudaStream_t> streams_;
  std::vector<cudaEvent_t> events_;
};
