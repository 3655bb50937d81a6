// Where many callers lack the check and few have it, the one finding is at the launch.
#include <cuda_runtime.h>

void seed(float* p) { kernel<<<1, 1>>>(p); }  // expect: unchecked-launch
void careful(float* p) { seed(p); if (cudaGetLastError() != cudaSuccess) abort(); }
void first(float* p) { seed(p); seed(p + 1); seed(p + 2); }
void second(float* p) { seed(p); seed(p + 1); seed(p + 2); }
void third(float* p) { seed(p); seed(p + 1); seed(p + 2); }
