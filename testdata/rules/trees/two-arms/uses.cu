#include "checks.h"
Owner::~Owner() { GPU_CHECK(cudaFree(p)); }  // expect: throwing-cleanup
void run() { kernel<<<1, 1>>>(); AFTER_LAUNCH(); }
