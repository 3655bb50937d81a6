// Pools, arenas and reference counts: the release is elsewhere, later, or rightly repeated.
#include <cuda.h>
#include <cuda_runtime.h>
#include <cstdlib>
#include <vector>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

class EventPool {
 public:
  ~EventPool() {
    for (cudaEvent_t event : idle_) MUST(cudaEventDestroy(event));
  }
  cudaEvent_t take() {
    cudaEvent_t event;
    if (idle_.empty()) {
      MUST(cudaEventCreate(&event));
    } else {
      event = idle_.back();
      idle_.pop_back();
    }
    return event;
  }
  void give_back(cudaEvent_t event) { idle_.push_back(event); }

 private:
  std::vector<cudaEvent_t> idle_;
};

void order(EventPool& pool, cudaStream_t first, cudaStream_t second) {
  cudaEvent_t event = pool.take();
  MUST(cudaEventRecord(event, first));
  MUST(cudaStreamWaitEvent(second, event));
  pool.give_back(event);
}

void taken_for_good(EventPool& pool) {
  cudaEvent_t event = pool.take();
  MUST(cudaEventDestroy(event));
}

class Arena {
 public:
  explicit Arena(size_t bytes) {
    MUST(cudaMalloc(&base_, bytes));
    cursor_ = base_;
  }
  ~Arena() { MUST(cudaFree(base_)); }
  char* base() const { return base_; }
  char* carve(size_t bytes) {
    char* piece = cursor_;
    cursor_ += bytes;
    return piece;
  }

 private:
  char* base_ = nullptr;
  char* cursor_ = nullptr;
};

void carved(Arena& arena, size_t bytes) {
  char* piece = arena.carve(bytes);
  MUST(cudaMemset(piece, 0, bytes));
}

void frees_what_the_arena_owns(size_t bytes) {
  Arena arena(bytes);
  char* base = arena.base();
  MUST(cudaFree(base));  // expect: double-free
}

struct Shared { void* data; int references; };

static void retain(Shared* shared) { ++shared->references; }
static void drop(Shared* shared) {
  if (--shared->references == 0) MUST(cudaFree(shared->data));
}

void counted(Shared* shared, size_t bytes) {
  retain(shared);
  drop(shared);
  MUST(cudaMemset(shared->data, 0, bytes));
  drop(shared);
}

// Each retain needs its own release.
void retained_twice(CUdevice device) {
  CUcontext first, second;
  MUST(cuDevicePrimaryCtxRetain(&first, device));
  MUST(cuDevicePrimaryCtxRetain(&second, device));
  MUST(cuDevicePrimaryCtxRelease(device));
  MUST(cuDevicePrimaryCtxRelease(device));
}

// The mapping keeps the memory after its handle is released.
void mapped(CUdeviceptr address, size_t bytes, const CUmemAllocationProp* properties) {
  CUmemGenericAllocationHandle handle;
  MUST(cuMemCreate(&handle, bytes, properties, 0));
  MUST(cuMemMap(address, bytes, 0, handle, 0));
  MUST(cuMemRelease(handle));
}

// Unregistering ends the pinning, not the memory.
int read_after_unregistering(int* host, size_t bytes) {
  MUST(cudaHostRegister(host, bytes, 0));
  MUST(cudaHostUnregister(host));
  MUST(cudaHostRegister(host, bytes, 0));
  MUST(cudaHostUnregister(host));
  return host[0];
}

void instance_outlives_its_graph(cudaGraph_t graph, cudaStream_t stream) {
  cudaGraphExec_t instance;
  MUST(cudaGraphInstantiate(&instance, graph, 0));
  MUST(cudaGraphDestroy(graph));
  MUST(cudaGraphLaunch(instance, stream));
  MUST(cudaGraphExecDestroy(instance));
}
