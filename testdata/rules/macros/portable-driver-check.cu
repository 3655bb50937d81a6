// One definition expects HIP's status, and the other is told what success is, so neither shows a mismatch.
#include <cuda.h>
#include <cstdlib>
#define CHECK_AGAINST(call, good) do { auto status_ = (call); if (status_ != (good)) std::abort(); } while (0)
#ifdef USE_HIP
#define DRIVER(call) { hipError_t status = call; if (status != hipSuccess) std::abort(); }
#else
#define DRIVER(call) CHECK_AGAINST(call, CUDA_SUCCESS)
#endif
void start() { DRIVER(cuInit(0)); }
