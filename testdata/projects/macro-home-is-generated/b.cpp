#include "api.h"
void drop(void *block) { MUST(cudaSetDevice(0)); cudaFree(block); }  // safe: WARN(
