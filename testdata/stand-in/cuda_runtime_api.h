// The stand-in keeps the C and C++ halves of the runtime API in one header.
#include "cuda_runtime.h"
