#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include "common.h"
void drop(void *block) { MUST(cudaSetDevice(0)); cudaFree(block); }  // safe: WARN(
