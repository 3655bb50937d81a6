// When the runtime refuses every call, and how errors are recorded and cleared.
#include <stdlib.h>
#include <unistd.h>

#include "model.h"

cudaError_t stand_in::fatal_error = cudaSuccess;
bool stand_in::runtime_started = false;

static cudaError_t last_error = cudaSuccess;
static pid_t starting_process;
static bool unloading = false;
static bool in_host_function = false;

cudaError_t stand_in::enter_runtime(const char* function) {
  if (!runtime_started) {
    runtime_started = true;
    starting_process = getpid();
    // This runs before the destructor of every static object that was made earlier.
    atexit([] { unloading = true; });
  }
  if (unloading) return cudaErrorCudartUnloading;
  if (getpid() != starting_process) return cudaErrorInitializationError;
  if (in_host_function) return cudaErrorNotPermitted;
  return fatal_error != cudaSuccess ? fatal_error : injected_failure(function);
}

cudaError_t stand_in::record(cudaError_t status) {
  if (status != cudaSuccess && status != cudaErrorNotReady) last_error = status;
  return status;
}

void stand_in::run_host_function(cudaHostFn_t function, void* data) {
  cudaError_t callers_error = cudaGetLastError();
  in_host_function = true;
  function(data);
  in_host_function = false;
  last_error = callers_error;
}

cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaGetLastError() {
  cudaError_t recorded = last_error;
  last_error = cudaSuccess;
  return recorded;
}

#define NAME_CASE(name, number) \
  case name:                    \
    return #name;

const char* cudaGetErrorName(cudaError_t error) {
  switch (error) { STAND_IN_RUNTIME_ERRORS(NAME_CASE) }
  return "unrecognized error code";
}
