int twice(int value) { return 2 * value; }
#ifndef __CUDACC_RTC__
#include <cuda_runtime_api.h>
void drop(void *block) { cudaFree(block); }  // safe: WARN(
#endif
