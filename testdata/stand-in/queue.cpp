// Asynchronous work. It runs as late as it may, so that a missing wait always shows. All streams share one queue, so a
// wait for one of them waits for all.
#include <setjmp.h>
#include <signal.h>

#include "model.h"

using namespace stand_in;

uint3 threadIdx;

static List<Work*> queue;
static sigjmp_buf device_fault;

long long clock64() {
  static long long cycles = 0;
  return cycles += 1000000;
}

cudaError_t stand_in::enqueue(cudaStream_t stream, Work* work) {
  if (is_captured(stream)) {
    delete work;  // No fixture launches a graph.
    return capture_status();
  }
  queue.add(work);
  return cudaSuccess;
}

static void run_queue() {
  for (Work* work : queue) work->run();
}

cudaError_t stand_in::synchronize() {
  set_accessible(kDevice | kImported | kManaged, true);
  auto previous_handler = signal(SIGSEGV, [](int) { siglongjmp(device_fault, 1); });
  if (sigsetjmp(device_fault, 1) == 0) {
    run_queue();
  } else {
    fatal_error = cudaErrorIllegalAddress;
  }
  signal(SIGSEGV, previous_handler);
  set_accessible(kDevice | kImported, false);
  for (Work* work : queue) delete work;
  queue.size = 0;
  return fatal_error;
}

namespace {

struct Kernel : Work {
  Configuration configuration;
  Work* thread;

  Kernel(Configuration c, Work* t) : configuration(c), thread(t) {}
  ~Kernel() override { delete thread; }
  void run() override {
    for (unsigned index = 0; index < configuration.blocks * configuration.threads; ++index) {
      threadIdx.x = index % configuration.threads;
      thread->run();
    }
  }
};

}  // namespace

void stand_in::launch_kernel(Configuration configuration, Work* thread) {
  runtime_call("cudaLaunchKernel", [&] {
    unsigned threads = configuration.threads;
    if (configuration.blocks == 0 || threads == 0 || threads > 1024) return cudaErrorInvalidValue;
    if (!has_concurrent_managed_access()) set_accessible(kManaged, false);
    Work* kernel = new Kernel(configuration, thread);
    thread = nullptr;
    return enqueue(configuration.stream, kernel);
  });
  delete thread;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return runtime_call(__func__, [&] { return enqueue(stream, work_of([=] { run_host_function(function, data); })); });
}

cudaError_t cudaDeviceSynchronize() { return uncapturable_call(__func__, synchronize); }

cudaError_t cudaStreamSynchronize(cudaStream_t) { return uncapturable_call(__func__, synchronize); }

// Queued work finishes just after the first poll.
cudaError_t cudaStreamQuery(cudaStream_t) {
  return uncapturable_call(__func__, [] {
    if (queue.size == 0) return cudaSuccess;
    synchronize();
    return cudaErrorNotReady;
  });
}
