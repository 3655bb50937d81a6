#include <cuda_runtime_api.h>
struct Result { int errno; };
void drop(void *block, Result *) { cudaFree(block); }
