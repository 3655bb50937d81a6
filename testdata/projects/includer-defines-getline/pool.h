#pragma once
#include <cuda_runtime_api.h>
#include <stdlib.h>
#define MUST(x) do { if ((x) != cudaSuccess) exit(3); } while (0)
