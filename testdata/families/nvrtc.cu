#include <nvrtc.h>

void finish(nvrtcProgram program) {
  nvrtcCompileProgram(program, 0, nullptr);  // expect: unchecked-call
  nvrtcDestroyProgram(&program);  // expect: unchecked-cleanup
}
