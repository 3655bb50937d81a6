#include <cuda_runtime.h>
#include "guard.h"
ClearsOnExit::~ClearsOnExit() { (void)cudaGetLastError(); }
