#include "checks.def"

void run(void* p) {
  LOOKS_CHECKED(cudaMemset(p, 0, 4));  // expect: unchecked-call
}
