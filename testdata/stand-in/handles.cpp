// Streams and events.
#include "model.h"

using namespace stand_in;

struct CUstream_st {
  bool non_blocking;
};

struct CUevent_st {
  bool pending;
};

bool stand_in::is_non_blocking(cudaStream_t stream) { return stream && stream->non_blocking; }

static cudaError_t create_stream(cudaStream_t* stream, unsigned flags) {
  cudaError_t status = acquire(stream, sizeof(CUstream_st), kStream);
  if (status == cudaSuccess) (*stream)->non_blocking = flags & cudaStreamNonBlocking;
  return status;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return runtime_call(__func__, [&] { return create_stream(stream, 0); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return runtime_call(__func__, [&] { return create_stream(stream, flags); });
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
    if (!event || device_of(event) != device_of(stream)) return cudaErrorInvalidResourceHandle;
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
