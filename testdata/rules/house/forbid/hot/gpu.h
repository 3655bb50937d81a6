#define CHECK(call) do { if ((call) != cudaSuccess) abort(); } while (0)
#define OLD_CHECK(call) CHECK(call)
#define WAIT() CHECK(cudaDeviceSynchronize())
#define gpuMalloc cudaMalloc
#define COPY(...) CHECK(cudaMemcpyAsync(__VA_ARGS__))
#define RUN(kernel) kernel<<<1, 32>>>()
#ifdef SLOW_CHECKS
#define TRACE() WAIT()
#else
#define TRACE()
#endif

struct Pool { void grow(); };
struct Arena : Pool {};
struct Table { void grow(); };
