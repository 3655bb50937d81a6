#include "check.h"
void release(void* a, void* b) {
  OPT_IN(cudaFree(a));  // expect: unchecked-cleanup
  OPT_OUT(cudaFree(b));
}
