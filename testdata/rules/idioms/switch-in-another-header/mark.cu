#include <cuda_runtime.h>
#include "verify.h"
void mark(cudaEvent_t event) { VERIFY(cudaEventRecord(event)); }
