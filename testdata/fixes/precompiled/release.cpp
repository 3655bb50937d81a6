// A compiler skips all that comes before the precompiled header.
#include "stdafx.h"

void release(void* p) {
  cudaFree(p);  // expect: unchecked-cleanup
}
