#include <cuda_runtime_api.h>
#include "codes.h"
Code drop(void *block) { cudaFree(block); return EOK; }
