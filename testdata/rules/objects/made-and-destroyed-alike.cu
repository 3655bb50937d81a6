// A handle is used only where it was made.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

enum class Engine { Host, Plain, Tuned };

class Runner {
 public:
  explicit Runner(Engine engine) : engine_(engine) {
    if (engine != Engine::Host) MUST(cudaEventCreate(&done_));
  }
  Runner(const Runner&) = delete;
  ~Runner() {
    if (engine_ == Engine::Plain || engine_ == Engine::Tuned) MUST(cudaEventDestroy(done_));
  }

 private:
  Engine engine_;
  cudaEvent_t done_;
};

bool is_ready();

bool make(cudaEvent_t& event) {
  if (!is_ready()) return false;
  if (cudaEventCreate(&event) != cudaSuccess) {
    (void)cudaGetLastError();
    return false;
  }
  return true;
}

void use() {
  cudaEvent_t event;
  if (!make(event)) return;
  MUST(cudaEventDestroy(event));
}
