namespace gpu {
void verify(int status, const char* file);
void forget();
}
#define GPU_CHECK(call) do { const cudaError_t e = call; gpu::verify(static_cast<int>(e), __FILE__); } while (0)
