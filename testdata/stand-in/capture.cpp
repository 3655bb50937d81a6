// One capture at a time, in global mode.
#include "model.h"

using namespace stand_in;

static cudaStream_t captured = nullptr;
static bool invalidated = false;

bool stand_in::is_captured(cudaStream_t stream) { return captured && stream == captured; }

cudaError_t stand_in::capture_status() { return invalidated ? cudaErrorStreamCaptureInvalidated : cudaSuccess; }

cudaError_t stand_in::forbid_during_capture() {
  if (!captured) return cudaSuccess;
  invalidated = true;
  return cudaErrorStreamCaptureUnsupported;
}

void stand_in::abandon_capture(cudaStream_t stream) {
  if (is_captured(stream)) captured = nullptr;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return runtime_call(__func__, [&] {
    if (captured || !stream) give_up("only one capture of a created stream is modelled");
    captured = stream;
    invalidated = false;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return runtime_call(__func__, [&] {
    if (!is_captured(stream)) give_up("the stream is not being captured");
    captured = nullptr;
    *graph = nullptr;
    return invalidated ? cudaErrorStreamCaptureInvalidated : acquire(graph, 1, kGraph);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call(__func__, [&] { return release(graph, kGraph); });
}
