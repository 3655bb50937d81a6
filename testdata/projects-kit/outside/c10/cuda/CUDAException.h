#pragma once
#define C10_CUDA_CHECK(call) do { if ((call) != cudaSuccess) throw 1; } while (0)
