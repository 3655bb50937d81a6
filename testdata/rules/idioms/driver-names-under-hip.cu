// The file that includes this one maps the driver's names to HIP's.
#include <hip/hip_runtime.h>
#include <cstdlib>
#define MUST(call) do { hipError_t status = (call); if (status != hipSuccess) std::abort(); } while (0)

void run(hipFunction_t kernel, void** arguments) {
  MUST(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
}
