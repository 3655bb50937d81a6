// Asynchronous work. It runs as late as it may, so that a missing wait always shows. Each non-blocking stream has a lane of
// its own. The default stream and the blocking ones share a lane, so a wait for one of them waits for them all.
#include <setjmp.h>
#include <signal.h>

#include "model.h"

using namespace stand_in;

uint3 threadIdx, blockIdx, blockDim;

struct Queued {
  cudaStream_t lane;
  Work* work;
};

static List<Queued> queue;
static sigjmp_buf device_fault;

long long clock64() {
  static long long cycles = 0;
  return cycles += 1000000;
}

static cudaStream_t lane_of(cudaStream_t stream) { return is_non_blocking(stream) ? stream : nullptr; }

cudaError_t stand_in::enqueue(cudaStream_t stream, Work* work) {
  if (is_captured(stream)) {
    delete work;  // No fixture launches a graph.
    return capture_status();
  }
  queue.add({lane_of(stream), work});
  return cudaSuccess;
}

// Removes the work of one lane from the queue.
static List<Queued> take_lane(cudaStream_t lane) {
  List<Queued> taken, rest;
  for (Queued& queued : queue) (queued.lane == lane ? taken : rest).add(queued);
  queue = rest;
  return taken;
}

static cudaError_t run(List<Queued> due) {
  set_accessible(kDevice | kImported | kManaged, true);
  auto previous_handler = signal(SIGSEGV, [](int) { siglongjmp(device_fault, 1); });
  if (sigsetjmp(device_fault, 1) == 0) {
    for (Queued& queued : due) queued.work->run();
  } else {
    fatal_error = cudaErrorIllegalAddress;
  }
  signal(SIGSEGV, previous_handler);
  set_accessible(kDevice | kImported, false);
  for (Queued& queued : due) delete queued.work;
  return fatal_error;
}

cudaError_t stand_in::synchronize() {
  List<Queued> all = queue;
  queue.size = 0;
  return run(all);
}

cudaError_t stand_in::synchronize_stream(cudaStream_t stream) { return run(take_lane(lane_of(stream))); }

namespace {

struct Kernel : Work {
  Configuration configuration;
  Work* thread;

  Kernel(Configuration c, Work* t) : configuration(c), thread(t) {}
  ~Kernel() override { delete thread; }
  void run() override {
    blockDim.x = configuration.threads;
    for (unsigned index = 0; index < configuration.blocks * configuration.threads; ++index) {
      blockIdx.x = index / configuration.threads;
      threadIdx.x = index % configuration.threads;
      thread->run();
    }
  }
};

}  // namespace

void stand_in::launch_kernel(const void* kernel, Configuration configuration, Work* thread) {
  runtime_call("cudaLaunchKernel", [&] {
    unsigned threads = configuration.threads;
    if (configuration.blocks == 0 || threads == 0 || threads > 1024) return cudaErrorInvalidValue;
    if (configuration.shared_bytes > shared_memory_limit(kernel)) return cudaErrorInvalidValue;
    if (!has_concurrent_managed_access()) set_accessible(kManaged, false);
    Work* grid = new Kernel(configuration, thread);
    thread = nullptr;
    return enqueue(configuration.stream, grid);
  });
  delete thread;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return runtime_call(__func__, [&] { return enqueue(stream, work_of([=] { run_host_function(function, data); })); });
}

cudaError_t cudaDeviceSynchronize() { return uncapturable_call(__func__, synchronize); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return uncapturable_call(__func__, [&] { return synchronize_stream(stream); });
}

// All queued work finishes just after the first poll.
cudaError_t cudaStreamQuery(cudaStream_t) {
  return uncapturable_call(__func__, [] {
    if (queue.size == 0) return cudaSuccess;
    synchronize();
    return cudaErrorNotReady;
  });
}
