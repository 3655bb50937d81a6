// Set-up and teardown are in different files.
#pragma once
#include <cuda_runtime.h>
#include <cstdlib>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

class Solver {
 public:
  ~Solver();
  void set_up(size_t bytes);

 private:
  void release_buffers();
  float* residual_ = nullptr;
  float* direction_ = nullptr;
  float* staging_ = nullptr;
  cudaStream_t stream_ = nullptr;
};

// Its destructor is defined outside the project, and may release anything.
class Plugin {
 public:
  ~Plugin();
  void set_up(size_t bytes);

 private:
  float* state_ = nullptr;
};
