#ifdef NO_EXCEPTIONS
#define FAIL(text) abort()
#else
#define FAIL(text) throw Error(text)
#endif
#define GPU_CHECK(call) do { if ((call) != cudaSuccess) { cudaGetLastError(); FAIL(#call); } } while (0)
#ifdef SYNCHRONOUS
#define AFTER_LAUNCH() do { GPU_CHECK(cudaGetLastError()); GPU_CHECK(cudaDeviceSynchronize()); } while (0)
#else
#define AFTER_LAUNCH() GPU_CHECK(cudaPeekAtLastError())
#endif
