// The current device, what is kept for each device, and peer access.
#include "model.h"

using namespace stand_in;

int stand_in::current_device = 0;

static bool is_device(int device) { return device >= 0 && device < device_count(); }

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call(__func__, [&] {
    *count = device_count();
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call(__func__, [&] {
    *device = current_device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call(__func__, [&] {
    if (!is_device(device)) return cudaErrorInvalidDevice;
    current_device = device;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int device) {
  return runtime_call(__func__, [&] {
    if (!is_device(device)) return cudaErrorInvalidDevice;
    *value = 9;  // The only attribute is the major compute capability, which is that of an H100.
    return cudaSuccess;
  });
}

struct SharedMemoryLimit {
  const void* kernel;
  int device;
  size_t bytes;
};
static List<SharedMemoryLimit> shared_memory_limits;

size_t stand_in::shared_memory_limit(const void* kernel) {
  size_t bytes = 48 << 10;
  for (SharedMemoryLimit& limit : shared_memory_limits) {
    if (limit.kernel == kernel && limit.device == current_device) bytes = limit.bytes;
  }
  return bytes;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute, int value) {
  return runtime_call(__func__, [&] {
    shared_memory_limits.add({kernel, current_device, static_cast<size_t>(value)});
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  struct Link {
    int from, to;
  };
  static List<Link> links;
  return runtime_call(__func__, [&] {
    if (!is_device(peer)) return cudaErrorInvalidDevice;
    if (peer == current_device) return cudaErrorPeerAccessUnsupported;
    for (Link& link : links) {
      if (link.from == current_device && link.to == peer) return cudaErrorPeerAccessAlreadyEnabled;
    }
    links.add({current_device, peer});
    return cudaSuccess;
  });
}
