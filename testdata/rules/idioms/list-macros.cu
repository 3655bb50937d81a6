// One entry of a list runs, not each.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

#define EACH_TYPE(APPLY, ...) APPLY(1, float, __VA_ARGS__) APPLY(2, double, __VA_ARGS__)
#define ONE_TYPE(TAG, TYPE, ...) case TAG: { using T = TYPE; __VA_ARGS__; break; }
#define CHOOSE(LIST, tag, ...) switch (tag) { LIST(ONE_TYPE, __VA_ARGS__) default: std::abort(); }
#define BY_TYPE(tag, ...) CHOOSE(EACH_TYPE, tag, __VA_ARGS__)
#define DIRECTLY(tag, ...) switch (tag) { EACH_TYPE(ONE_TYPE, __VA_ARGS__) default: throw 1; }
template <class T> __global__ void comb();

void frees_once(int tag, void* block) { BY_TYPE(tag, { MUST(cudaFree(block)); }); }
void checked(int tag) {
  DIRECTLY(tag, { comb<T><<<1, 1>>>(); });
  MUST(cudaGetLastError());
}
void in_a_function(int tag) {
  switch (tag) {
    EACH_TYPE(ONE_TYPE, { comb<T><<<1, 1>>>(); })
    default: throw 1;
  }
  MUST(cudaGetLastError());
}
