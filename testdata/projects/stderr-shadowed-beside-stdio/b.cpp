#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#pragma GCC poison fprintf
void drop(void *block) { cudaFree(block); }
