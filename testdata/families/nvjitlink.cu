#include <nvJitLink.h>

void finish(nvJitLinkHandle* linker) {
  nvJitLinkComplete(*linker);  // expect: unchecked-call
  nvJitLinkDestroy(linker);  // expect: unchecked-cleanup
}
