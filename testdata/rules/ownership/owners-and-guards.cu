// An object with a destructor takes the resource over.
#include <cuda_runtime.h>
#include <cstdlib>
#include <functional>
#include <memory>
#include <utility>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

struct DeviceDeleter {
  void operator()(void* block) const { MUST(cudaFree(block)); }
};
using DeviceBytes = std::unique_ptr<void, DeviceDeleter>;

template <class Action>
struct AtExit {
  Action action;
  explicit AtExit(Action action) : action(std::move(action)) {}
  ~AtExit() { action(); }
};

class StreamGuard {
 public:
  explicit StreamGuard(cudaStream_t stream) : stream_(stream) {}
  ~StreamGuard() {
    if (stream_) MUST(cudaStreamDestroy(stream_));
  }
  void dismiss() { stream_ = nullptr; }

 private:
  cudaStream_t stream_;
};

void owned_by_unique_ptr(size_t bytes, bool is_dry_run) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  DeviceBytes owner(block);
  if (is_dry_run) return;
  MUST(cudaMemset(block, 0, bytes));
}

std::shared_ptr<void> owned_by_shared_ptr(size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  return std::shared_ptr<void>(block, [](void* last) { MUST(cudaFree(last)); });
}

// The lambda runs last, although it is written before the use.
void released_by_scope_guard(size_t bytes, bool is_dry_run) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  AtExit guard([&] { MUST(cudaFree(block)); });
  if (is_dry_run) return;
  MUST(cudaMemset(block, 0, bytes));
}

void guard_made_first(size_t bytes) {
  void* block = nullptr;
  AtExit guard([&] { MUST(cudaFree(block)); });
  MUST(cudaMalloc(&block, bytes));
  MUST(cudaMemset(block, 0, bytes));
}

void guard_dismissed(void* data, size_t bytes) {
  cudaStream_t stream;
  MUST(cudaStreamCreate(&stream));
  StreamGuard guard(stream);
  if (bytes == 0) return;
  MUST(cudaMemsetAsync(data, 0, bytes, stream));
  guard.dismiss();
  MUST(cudaStreamDestroy(stream));
}

void taken_back(DeviceBytes owner) { MUST(cudaFree(owner.release())); }

void replaced(DeviceBytes& owner, size_t bytes) {
  void* block = nullptr;
  MUST(cudaMalloc(&block, bytes));
  owner.reset(block);
  MUST(cudaMemset(owner.get(), 0, bytes));
}

void one_of_two_is_owned(size_t bytes) {
  void *keys = nullptr, *values = nullptr;
  MUST(cudaMalloc(&keys, bytes));
  DeviceBytes owner(keys);
  MUST(cudaMalloc(&values, bytes));  // expect: missing-free
  MUST(cudaMemcpy(values, keys, bytes, cudaMemcpyDeviceToDevice));
}
