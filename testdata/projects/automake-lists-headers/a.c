#include "pool.h"
void drop(void *block) { cudaFree(block); }  // safe: WARN(
