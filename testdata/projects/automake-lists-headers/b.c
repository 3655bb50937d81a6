#include "pool.h"
void drop_host(void *block) { cudaFreeHost(block); }  // safe: WARN(
