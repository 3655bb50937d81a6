// Shapes of real code that a reading by spelling gets wrong.
#define OK(call) do { if ((call) != cudaSuccess) abort(); } while (0)

void events_in_a_container(int n) {
  std::vector<cudaEvent_t> events;
  for (int i = 0; i < n; ++i) {
    cudaEvent_t event;
    OK(cudaEventCreate(&event));
    events.push_back(event);
  }
  for (auto& event : events) OK(cudaEventDestroy(event));
}

class Streams {
  std::map<int, cudaStream_t> by_device_;

 public:
  void add(int device) { OK(cudaStreamCreate(&by_device_[device])); }
  ~Streams() {
    for (auto& entry : by_device_) OK(cudaStreamDestroy(entry.second));
  }
};

void* one_platform(size_t bytes) {
  void* block = nullptr;
#ifdef WITH_CUDA
  OK(cudaMalloc(&block, bytes));
#endif
#ifdef WITH_SYCL
  block = sycl_allocate(bytes);
#endif
  return block;
}

static void download(float* host, float* device, bool waits) {
  if (!waits) {
    OK(cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, 0));
  } else {
    OK(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
  }
}

float downloads_at_once(float* device) {
  float value;
  download(&value, device, true);
  return value;
}

void allocated_by_a_graph(cudaGraphExec_t graph, void* block) {
  OK(cudaGraphLaunch(graph, 0));
  OK(cudaFree(block));
  OK(cudaGraphLaunch(graph, 0));
  OK(cudaFree(block));
}

void freed_in_each_round(void* shared, void** own, int n) {
  for (int i = 0; i < n; ++i) {
    OK(cudaFree(own[i]));
    OK(cudaFree(shared));  // expect: double-free
  }
}

#define POOL_TRY(call) if ((call) != POOL_SUCCESS) return -1

int retried_from_a_pool(size_t bytes) {
  void* block;
  POOL_TRY(rmmAlloc(&block, bytes, 0));
  if (bytes > 64) {
    OK(cudaFree(block));  // expect: mismatched-free
    return 1;
  }
  POOL_TRY(rmmFree(block, 0));
  return 0;
}

void skipped_by_a_macro(void* block, bool is_supported) {
  if (!is_supported) {
    OK(cudaFree(block));
    SKIP_TEST() << "not supported";
  }
  OK(cudaFree(block));
}

void one_integrator(void* flux) {
#ifdef FIRST_ORDER
  OK(cudaFree(flux));
#endif
#ifdef SECOND_ORDER
  OK(cudaFree(flux));
#endif
}

static bool compare(float* values, float tolerance) { return values[0] < tolerance; }
static bool compare(float* values, bool is_on_device) { OK(cudaMemset(values, 0, 4)); return true; }

void overloads_disagree() {
  float* values;
  OK(cudaMalloc(&values, 4));
  compare(values, true);
  OK(cudaFree(values));
}

struct Scratch {
  void* data;
  explicit Scratch(int bytes) { OK(cudaMalloc(&data, bytes)); }
  ~Scratch() { OK(cudaFree(data)); }
  void use();
};

static void with_a_temporary() { Scratch(4).use(); }
void two_temporaries() {
  with_a_temporary();
  with_a_temporary();
}

void destroyed_by_hand() {
  Scratch scratch{4};
  scratch.~Scratch();
}

class Table {
  std::vector<float> rows_;

 public:
  void upload(float* device) {
    std::vector<float> rows(4);
    rows_ = rows;
    OK(cudaMemcpyAsync(device, rows_.data(), 16, cudaMemcpyHostToDevice, 0));
  }
};
