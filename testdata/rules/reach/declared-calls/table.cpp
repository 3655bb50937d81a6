#include "engine.h"

void run(Driver* driver, Other* other, void* p, void* q) {
  cuCtxSynchronize_f();  // expect: unchecked-call
  unrelated_f();
  driver->MemFree(p);  // expect: unchecked-cleanup
  other->MemFree(q);
}

void twice(void* p) {
  if (release_block(p)) abort();
  if (release_block(p)) abort();  // expect: double-free
}
