// The destructor of the class with this name in gpu.h is not this one's.
#include <cuda_runtime.h>

namespace cpu {
struct Timer {
  Timer(Timer&&) = default;
  ~Timer() = default;
  long start;
};
}  // namespace cpu
