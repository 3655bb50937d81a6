#include <nvjpeg.h>

void finish(nvjpegHandle_t handle) {
  nvjpegSetDeviceMemoryPadding(256, handle);  // expect: unchecked-call
  nvjpegDestroy(handle);  // expect: unchecked-cleanup
}
