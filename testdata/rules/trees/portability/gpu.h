#ifdef USE_HIP
#define cudaError_t hipError_t
#define cudaSuccess hipSuccess
#define cudaFree hipFree
#define cudaMalloc hipMalloc
#define cudaGetLastError hipGetLastError
#endif
