// Copies and fills, and which of them wait.
#include <string.h>

#include "model.h"

using namespace stand_in;

static bool is_pageable(const void* pointer, size_t bytes) {
  return !holding(pointer, bytes, kDevice | kManaged | kImported | kPinned | kRegistered);
}

static cudaError_t fill(void* pointer, int value, size_t bytes, cudaStream_t stream) {
  if (is_pageable(pointer, bytes)) return cudaErrorInvalidValue;
  return enqueue(stream, work_of([=] { memset(pointer, value, bytes); }));
}

static cudaError_t copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream,
                        bool waits) {
  if (kind != cudaMemcpyDeviceToHost && is_pageable(to, bytes)) return cudaErrorInvalidValue;
  if (kind != cudaMemcpyHostToDevice && is_pageable(from, bytes)) return cudaErrorInvalidValue;
  cudaError_t status = enqueue(stream, work_of([=] { memcpy(to, from, bytes); }));
  return status == cudaSuccess && waits ? synchronize_stream(stream) : status;
}

cudaError_t cudaMemset(void* pointer, int value, size_t bytes) {
  return runtime_call(__func__, [&] { return fill(pointer, value, bytes, nullptr); });
}

cudaError_t cudaMemsetAsync(void* pointer, int value, size_t bytes, cudaStream_t stream) {
  return runtime_call(__func__, [&] { return fill(pointer, value, bytes, stream); });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return runtime_call(__func__, [&] { return copy(to, from, bytes, kind, nullptr, kind != cudaMemcpyDeviceToDevice); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    if (kind == cudaMemcpyHostToDevice && is_pageable(from, bytes)) give_up("a pageable source is not modelled");
    return copy(to, from, bytes, kind, stream, is_pageable(to, bytes));
  });
}
