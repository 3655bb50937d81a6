#include <cuda_runtime.h>

// This is not `std::forward`.
void forward(float* p) { if (cudaGetLastError() != cudaSuccess) abort(); }
void train(float* p) { kernel<<<1, 1>>>(p); forward(p); }

// This function shows no CUDA but for the type of its parameter.
typedef cudaError_t (*Hook)(void*);
void by_parameter(Hook hook, void* p) { hook(p); }  // expect: unchecked-call
