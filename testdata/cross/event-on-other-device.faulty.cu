// The stream belongs to the lane's device, and the event to whichever device is current.
#include "support/fixture.h"
#include "support/warn.h"

struct Lane {
  int device = 0;
  cudaStream_t stream = nullptr;

  void open(int owner) {
    int previous = 0;
    MUST(cudaGetDevice(&previous));
    device = owner;
    MUST(cudaSetDevice(device));
    MUST(cudaStreamCreate(&stream));
    MUST(cudaSetDevice(previous));
  }
  void close() { MUST(cudaStreamDestroy(stream)); }
};

static bool mark(Lane& lane) {
  cudaEvent_t event;
  MUST(cudaEventCreate(&event));
  cudaError_t status = cudaEventRecord(event, lane.stream);  // expect: handle-on-other-device
  WARN(status);
  MUST(cudaEventDestroy(event));
  return status == cudaSuccess;
}

int main() {
  Lane lane;
  lane.open(1);
  record_result(mark(lane), true);
  lane.close();
  return run_later_code();
}
