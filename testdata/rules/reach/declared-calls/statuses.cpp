#include "engine.h"

int run(Engine& engine, void* p) {
  engine_start(0);  // expect: unchecked-call
  engine_history(0);
  engine_status status = engine.step();  // expect: unread-status
  engine.stop();
  vendor_flush();  // expect: unchecked-call
  gpu_reset(p);  // expect: unchecked-call
  if (engine.step() != 0) return 1;
  return engine_start(1);
}
