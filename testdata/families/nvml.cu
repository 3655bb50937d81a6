#include <nvml.h>

void finish(unsigned* count) {
  nvmlDeviceGetCount(count);  // expect: unchecked-call
  nvmlShutdown();  // expect: unchecked-cleanup
}
