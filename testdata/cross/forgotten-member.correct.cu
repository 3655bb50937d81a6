// The destructor releases both buffers.
#include "support/fixture.h"

class Table {
 public:
  explicit Table(size_t bytes) {
    MUST(cudaMalloc(&keys_, bytes));
    MUST(cudaMalloc(&values_, bytes));
  }
  ~Table() {
    MUST(cudaFree(keys_));
    MUST(cudaFree(values_));
  }

 private:
  void* keys_ = nullptr;
  void* values_ = nullptr;
};

int main() {
  Table table(256);
  return run_later_code();
}
