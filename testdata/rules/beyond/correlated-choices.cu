// One choice picks both the acquisition and the release, or a base class allows a throw.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)
#define OR_THROW(call) do { if ((call) != cudaSuccess) { (void)cudaGetLastError(); throw 1; } } while (0)

void by_arm() {
  float* z;
#ifdef ON_GPU
#define GET(a) MUST(cudaMalloc(&a, 4))
  GET(z);
  MUST(cudaFree(z));
#else
#define GET(a) a = (float*)malloc(4)
  GET(z);
  free(z);
#endif
}

enum Kind { DEVICE, MAPPED, PINNED };
void by_switch(Kind kind) {
  float *d, *h;
  switch (kind) { case DEVICE: case MAPPED: MUST(cudaMalloc(&d, 4)); break; case PINNED: MUST(cudaMallocHost(&h, 4)); break; }
  switch (kind) { case DEVICE: case MAPPED: MUST(cudaFree(d)); break; case PINNED: MUST(cudaFreeHost(h)); break; }
}

struct Plain { void* p; ~Plain() { OR_THROW(cudaFree(p)); } };  // expect: throwing-cleanup

__global__ void kernel() {}
static void launch_and_check() { kernel<<<1, 1>>>(); MUST(cudaGetLastError()); }
void launch_comes_between(void* p) {
  cudaMemset(p, 0, 4);  // expect: unchecked-call
  launch_and_check();
}

bool is_busy();
void guarded_restore(int wanted) {
  int before;
  MUST(cudaGetDevice(&before));
  if (before != wanted) MUST(cudaSetDevice(wanted));
  if (is_busy()) return;  // expect: device-not-restored
  if (wanted != before) MUST(cudaSetDevice(before));
}

void checked_in_a_second_loop(int n) {
  for (int i = 0; i < n; ++i) kernel<<<1, 1>>>();
  for (int i = 0; i < n; ++i) MUST(cudaGetLastError());
}

struct Lenient { virtual ~Lenient() noexcept (false) = default; };
struct AlsoLenient final : public Lenient { void* p; ~AlsoLenient() override { OR_THROW(cudaFree(p)); } };
