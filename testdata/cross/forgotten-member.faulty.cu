// The destructor releases one of the two buffers.
#include "support/fixture.h"

class Table {
 public:
  explicit Table(size_t bytes) {
    MUST(cudaMalloc(&keys_, bytes));
    MUST(cudaMalloc(&values_, bytes));  // expect: member-not-freed
  }
  ~Table() { MUST(cudaFree(keys_)); }

 private:
  void* keys_ = nullptr;
  void* values_ = nullptr;
};

int main() {
  Table table(256);
  return run_later_code();
}
