// A check that leaves the error behind is blamed where it evaluates its argument, whatever its uses.
#define LOGS(call) do { \
    cudaError_t e = (call); /* expect: uncleared-error */ \
    if (e != cudaSuccess) printf("%s\n", cudaGetErrorString(e)); \
  } while (0)
#define THROWS(call) do { \
    auto e = (call); /* expect: uncleared-early-exit */ \
    if (e != cudaSuccess) throw Error(cudaGetErrorString(e)); \
  } while (0)
#define RETURNS(call) \
  if ((call) != cudaSuccess) return false  // expect: uncleared-early-exit
#define TOLERATES(call) do { \
    cudaError_t e = (call); /* expect: uncleared-error */ \
    if (e != cudaSuccess && e != cudaErrorPeerAccessAlreadyEnabled) abort(); \
  } while (0)
#define OUTER(call) LOGS(call)
#define DRIVER(call) do { CUresult r = (call); if (r != CUDA_SUCCESS) last_result = r; } while (0)

static void warn(cudaError_t e) {
  if (e != cudaSuccess) puts(cudaGetErrorString(e));  // expect: uncleared-error
}

bool uses(void** p) {
  LOGS(cudaMalloc(p, 4));
  LOGS(cudaFree(*p));
  OUTER(cudaFree(*p));  // expect: double-free
  THROWS(cudaMalloc(p, 4));
  THROWS(cudaFree(*p));
  RETURNS(cudaMalloc(p, 4));
  TOLERATES(cudaDeviceEnablePeerAccess(0, 0));
  DRIVER(cuInit(0));
  warn(cudaFree(*p));
  warn(cudaFree(*p));
  return true;
}
