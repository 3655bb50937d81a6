#pragma once
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
namespace app { namespace text { inline void print(const char *what) { puts(what); } } }
#define APP_WARN(x) do { if ((x) != cudaSuccess) { text::print(#x); (void)cudaGetLastError(); } } while (0)
