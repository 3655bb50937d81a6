// A comment changes no finding, and a pack hides a stream only in a call.
#include <cuda_runtime.h>
#include <cstdlib>
#include <memory>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

struct Cistern {
  explicit Cistern(size_t bytes) { MUST(cudaMalloc(&water, bytes)); }
  Cistern(const Cistern&) = delete;
  ~Cistern() { MUST(cudaFree(water)); }
  void* water = nullptr;
};

static std::unique_ptr<Cistern> town /* no make_unique yet */;  // expect: fatal-check-at-exit
void open_town(size_t bytes) {
  // Nothing calls town.reset() at the end.
  town = std::make_unique<Cistern>(bytes);
}

static std::unique_ptr<Cistern> city;
void open_city(size_t bytes) { city = std::make_unique<Cistern>(bytes); }
void close_city() { city /* in time */ .reset(); }

__global__ void pour(float* to, int amount);

template <class... Rest>
void clear(float* to, cudaStream_t stream, Rest... rest) {
  MUST(cudaMemsetAsync(to, 0, 4, stream));
  MUST(cudaMemsetAsync(to, 0, rest... /* the size and the stream */));
}

template <class... Rest>
void fill(float* to, cudaStream_t stream, Rest... rest) {
  MUST(cudaMemsetAsync(to, 0, 4, stream));
  pour<<<1, 32>>>(to, rest...);  // expect: wrong-stream
  MUST(cudaGetLastError());
}
