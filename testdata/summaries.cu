// One function for each kind of effect that a summary can have.
#define OK(call) do { if ((call) != cudaSuccess) abort(); } while (0)

struct Pool { float* block; };

float* make() { float* block; OK(cudaMalloc(&block, 4)); return block; }
cudaError_t make_into(void** block) { return cudaMallocHost(block, 4); }
void renew(Pool& pool) { OK(cudaFree(pool.block)); pool.block = make(); }
void free_if(void* block, bool owns) { if (owns) OK(cudaFree(block)); }
void lend(void* block) { OK(cudaMemset(block, 0, 4)); keep(block); }
void start(float* host, float* device, cudaStream_t stream) { OK(cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, stream)); }
void finish(cudaStream_t stream) { OK(cudaStreamSynchronize(stream)); }
void move_to(int device) { OK(cudaSetDevice(device)); }
