// Neither the runtime's header nor the driver's is in reach.
#include <nvrtc.h>

void build(nvrtcProgram program) {
  nvrtcCompileProgram(program, 0, nullptr);  // expect: unchecked-call
  nvrtcDestroyProgram(&program);  // expect: unchecked-cleanup
}
