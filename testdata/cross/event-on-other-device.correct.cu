// The event is made on the device of the stream.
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
  int previous = 0;
  MUST(cudaGetDevice(&previous));
  MUST(cudaSetDevice(lane.device));
  cudaEvent_t event;
  MUST(cudaEventCreate(&event));
  cudaError_t status = cudaEventRecord(event, lane.stream);
  WARN(status);
  MUST(cudaEventDestroy(event));
  MUST(cudaSetDevice(previous));
  return status == cudaSuccess;
}

int main() {
  Lane lane;
  lane.open(1);
  record_result(mark(lane), true);
  lane.close();
  return run_later_code();
}
