// One class pins and unpins the memory of another.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

class Table {
 public:
  ~Table() { std::free(cells_); }
  float* data() { return cells_; }

 private:
  float* cells_;
};

void pin(void* memory) { MUST(cudaHostRegister(memory, 64, cudaHostRegisterDefault)); }
void unpin(void* memory) { MUST(cudaHostUnregister(memory)); }

struct Uploader {
  void prepare(Table& table) { pin(table.data()); }
  void finish(Table& table) { unpin(table.data()); }
};
