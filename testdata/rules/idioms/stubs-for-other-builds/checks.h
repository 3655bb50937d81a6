#pragma once
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)
#ifdef NDEBUG
#define HOPE(call)
#else
#define HOPE(call) MUST(call)
#endif
