#pragma once
#include <cstdlib>
#include "config.h"
#if VERIFY_CALLS
#define VERIFY(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)
#else
#define VERIFY(call)
#endif
