// Allocating, registering, sharing and releasing memory.
#include <string.h>

#include "model.h"

using namespace stand_in;

static cudaError_t free_after_waiting(void* pointer, int kinds) {
  return pointer ? after_waiting([&] { return release(pointer, kinds); }) : cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return uncapturable_call(__func__, [&] { return acquire(pointer, bytes, kDevice); });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return uncapturable_call(__func__, [&] { return acquire(pointer, bytes, kManaged); });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return uncapturable_call(__func__, [&] { return acquire(pointer, bytes, kPinned); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
  return uncapturable_call(__func__, [&] { return acquire(pointer, bytes, kPinned); });
}

cudaError_t cudaFree(void* pointer) {
  return uncapturable_call(__func__, [&] { return free_after_waiting(pointer, kDevice | kManaged); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return uncapturable_call(__func__, [&] { return free_after_waiting(pointer, kPinned); });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return uncapturable_call(__func__, [&] {
    if (holding(pointer, 1, kRegistered)) return cudaErrorHostMemoryAlreadyRegistered;
    adopt(pointer, bytes, kRegistered);
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return runtime_call(__func__, [&] { return release(pointer, kRegistered, cudaErrorHostMemoryNotRegistered); });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return runtime_call(__func__, [&] {
    Resource* memory = holding(pointer, 1, kDevice);
    if (!memory) give_up("only the attributes of device memory are modelled");
    attributes->device = memory->device;
    return cudaSuccess;
  });
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return runtime_call(__func__, [&] {
    Resource* exported = holding(pointer, 1, kDevice);
    if (!exported) return cudaErrorInvalidValue;
    memcpy(handle->reserved, exported, sizeof *exported);
    return cudaSuccess;
  });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned) {
  return runtime_call(__func__, [&] {
    Resource exported;
    memcpy(&exported, handle.reserved, sizeof exported);
    if (exported.kind != kDevice) return cudaErrorInvalidValue;
    adopt(exported.base, exported.bytes, kImported);
    *pointer = exported.base;
    return cudaSuccess;
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  return runtime_call(__func__, [&] { return release(pointer, kImported); });
}
