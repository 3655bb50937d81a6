#include "../hot/gpu.h"

inline void check_and_wait(cudaError_t status) {
  CHECK(status);
  WAIT();
}

inline void set_up(void** block) {
  CHECK(cudaMalloc(block, 8));
}
