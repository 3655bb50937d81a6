// What shows that a method runs again, or that a handle may be missing.
#include <cuda_runtime.h>

#include <cstdlib>
#include <vector>

#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

class Workspace {
 public:
  ~Workspace() { free(); }
  void free() {
    MUST(cudaFree(keys_));
    MUST(cudaFree(values_));
    keys_ = values_ = nullptr;
  }
  void init(size_t bytes) { MUST(cudaMalloc(&keys_, bytes)); }
  void grow(size_t bytes) {
    if (bytes <= capacity_) return;
    MUST(cudaMalloc(&keys_, bytes));  // expect: overwritten-resource
    capacity_ = bytes;
  }
  void forgets_one(size_t bytes) {
    MUST(cudaFree(keys_));
    MUST(cudaMalloc(&keys_, bytes));
    MUST(cudaMalloc(&values_, bytes));  // expect: overwritten-resource
  }
  void resize(size_t bytes) {
    free();
    MUST(cudaMalloc(&keys_, bytes));
  }
  void reserve(size_t bytes) {
    void* old = keys_;
    MUST(cudaMalloc(&keys_, bytes));
    MUST(cudaMemcpy(keys_, old, capacity_, cudaMemcpyDeviceToDevice));
    MUST(cudaFree(old));
  }

 private:
  void *keys_ = nullptr, *values_ = nullptr;
  size_t capacity_ = 0;
};

class Timer {
 public:
  explicit Timer(bool is_on) {
    if (is_on) MUST(cudaEventCreate(&start_));
  }
  ~Timer() { MUST(cudaEventDestroy(start_)); }  // expect: never-created

 private:
  cudaEvent_t start_ = nullptr;
};

class Asserting {
 public:
  explicit Asserting(int count) {
    if (count < 0) report_and_stop();
    MUST(cudaEventCreate(&start_));
  }
  ~Asserting() { MUST(cudaEventDestroy(start_)); }

 private:
  cudaEvent_t start_;
};

class Borrower {
 public:
  explicit Borrower(bool owns) : owns_(owns) { MUST(cudaMalloc(&data_, 64)); }  // expect: member-not-freed
  ~Borrower() {
    if (owns_) MUST(cudaFree(data_));
  }

 private:
  bool owns_;
  void* data_;
};

void elements_have_values(Events& events, cudaStream_t stream) {
  for (cudaEvent_t event : events.all()) MUST(cudaStreamWaitEvent(stream, event));
}

void an_earlier_round_made_it(int rounds) {
  float* block;
  for (int round = 0; round < rounds; ++round) {
    if (round == 0) block = scratch();
    MUST(cudaMemset(block, 0, 64));
  }
}

class FilledLater {
 public:
  FilledLater() : data_(nullptr) {}
  explicit FilledLater(size_t bytes) { MUST(cudaMalloc(&data_, bytes)); }
  ~FilledLater() { MUST(cudaFree(data_)); }
  void allocate(size_t bytes) { MUST(cudaMalloc(&data_, bytes)); }

 private:
  void* data_;
};

class Restored {
 public:
  explicit Restored(size_t bytes) { MUST(cudaMalloc(&data_, bytes)); }
  explicit Restored(const char* saved, int version) { deserialize(saved); }
  ~Restored() { MUST(cudaFree(data_)); }

 private:
  void deserialize(const char* saved) { MUST(cudaMalloc(&data_, saved[0])); }
  void* data_;
};

struct Staging {
  ~Staging() { MUST(cudaFreeHost(bytes)); }
  void take_from(const Staging& other) {
    if (other.bytes && capacity < other.capacity) {
      MUST(cudaMallocHost(&bytes, other.capacity));  // expect: overwritten-resource
      capacity = other.capacity;
    }
  }
  void* bytes = nullptr;
  size_t capacity = 0;
};
