// Streams and events.
#include "model.h"

using namespace stand_in;

struct CUevent_st {
  bool pending;
};

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return runtime_call(__func__, [&] { return acquire(stream, 1, kStream); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    abandon_capture(stream);
    return release(stream, kStream, cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return runtime_call(__func__, [&] { return acquire(event, sizeof(CUevent_st), kEvent); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call(__func__, [&] { return release(event, kEvent, cudaErrorInvalidResourceHandle); });
}

static int device_of(const void* handle) {
  Resource* resource = holding(handle, 1, kStream | kEvent);
  return resource ? resource->device : current_device;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    if (device_of(event) != device_of(stream)) return cudaErrorInvalidResourceHandle;
    event->pending = true;
    return enqueue(stream, work_of([=] { event->pending = false; }));
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call(__func__, [&] { return event->pending ? synchronize() : cudaSuccess; });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return runtime_call(__func__, [&] {
    if (start->pending || stop->pending) return cudaErrorNotReady;
    *milliseconds = 1;
    return cudaSuccess;
  });
}
