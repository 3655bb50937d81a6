// The driver API, which records no last error.
#include "cuda.h"
#include "model.h"

using namespace stand_in;

static bool driver_started = false;

// Only the runtime makes a context. The codes that `action` can give have the same numbers in both families.
template <class Action>
static CUresult driver_call(Action action) {
  if (!runtime_started) return driver_started ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_NOT_INITIALIZED;
  return static_cast<CUresult>(fatal_error != cudaSuccess ? fatal_error : action());
}

#define NAME_CASE(name, number) \
  case name:                    \
    return #name;

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = [&]() -> const char* {
    switch (error) { STAND_IN_DRIVER_ERRORS(NAME_CASE) }
    return nullptr;
  }();
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuInit(unsigned) {
  driver_started = true;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes) {
  return driver_call([&] { return acquire(pointer, bytes, kDevice); });
}

CUresult cuMemFree(CUdeviceptr pointer) {
  return driver_call([&] { return release(reinterpret_cast<void*>(pointer), kDevice | kManaged); });
}
