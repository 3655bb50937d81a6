#include "checks.h"
void release(void* p) { GPU_CALL(cudaFree(p)); }
