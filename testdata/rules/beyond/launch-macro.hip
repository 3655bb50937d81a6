// HIP's launch macro is a launch like any other.
#include <hip/hip_runtime.h>
#include <cstdlib>
__global__ void kernel() {}
void unchecked() {
  hipLaunchKernelGGL(kernel, 1, 1, 0, 0);  // expect: unchecked-launch
}
void checked() {
  hipLaunchKernelGGL(kernel, 1, 1, 0, 0);
  if (hipGetLastError() != hipSuccess) std::abort();
}
