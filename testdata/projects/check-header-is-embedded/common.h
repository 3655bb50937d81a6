#pragma once
#define MUST(x) do { if ((x) != cudaSuccess) abort(); } while (0)
typedef float real;
