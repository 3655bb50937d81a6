#define TWICE(call) if ((call) != cudaSuccess) { puts(cudaGetErrorString(call)); exit(1); }
#define NESTED(call) do { TWICE(call) } while (0)
#define RETURN_IT(call) if (call) return call
#define NAMED(call) do { decltype(call) e = (call); if (e) { puts(#call); exit(sizeof(call)); } } while (0)
#define EITHER(flag, call) do { if (flag) { CHECK(call); } else { VERIFY(call); } } while (0)
#ifdef VERBOSE
#define PER_ARM(call) do { if (call) { puts("no"); abort(); } } while (0)
#else
#define PER_ARM(call) do { if (call) abort(); } while (0)
#endif
#ifdef DEBUG
#define DEBUG_CHECK(call) CHECK(call)
#else
#define DEBUG_CHECK(call)
#endif
#define ASSERT_OK(call) assert((call) == cudaSuccess)
#define ASSERT_STORED(call) do { cudaError_t e = (call); assert(e == cudaSuccess); } while (0)
#if 0
#define NEVER_EMPTY(call)
#else
#define NEVER_EMPTY(call) CHECK(call)
#endif

cudaError_t uses(void* p, bool flag) {
  TWICE(cudaFree(p));  // expect: double-evaluation
  NESTED(cudaFree(p));  // expect: double-evaluation expect: double-free
  TWICE(cudaGetLastError());  // expect: double-evaluation
  RETURN_IT(cudaFree(p));  // expect: double-evaluation
  cudaError_t stored = cudaFree(p);
  TWICE(stored);
  NAMED(cudaFree(p));
  EITHER(flag, cudaFree(p));
  PER_ARM(cudaFree(p));
  assert(cudaFree(p) == cudaSuccess);  // expect: call-in-assert
  assert(!cuInit(0) && "driver");  // expect: call-in-assert
  DEBUG_CHECK(cudaFree(p));  // expect: call-in-assert
  ASSERT_OK(cudaFree(p));  // expect: call-in-assert
  ASSERT_STORED(cudaFree(p));
  NEVER_EMPTY(cudaFree(p));
  return cudaSuccess;
}
