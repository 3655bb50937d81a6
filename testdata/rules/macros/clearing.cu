// Checks that clear, or end the process, in the shapes that projects use.
#define RETURNING(cmd) do { cudaError_t e = cmd; if (e != cudaSuccess) { puts("no"); (void)cudaGetLastError(); return 1; } } while (false)
#define JUMPING(cmd, result, label) do { cudaError_t e = cmd; if (e != cudaSuccess) { (void)cudaGetLastError(); result = 1; goto label; } } while (0)
static inline cudaError_t settle(cudaError_t e) { if (e != cudaSuccess) (void)cudaGetLastError(); return e; }
#define SETTLED(cmd) settle(cmd)
#define WORKED(cmd) (settle(cmd) == cudaSuccess)
[[noreturn]] void report(const char* call, const char* text);
#define GENERIC(call, good, describe) do { auto e = (call); if (e != (good)) report(#call, describe(e)); } while (0)
#define RUNTIME(call) GENERIC(call, cudaSuccess, cudaGetErrorString)
#define BLAS(call) GENERIC(call, CUBLAS_STATUS_SUCCESS, cublasGetStatusString)
#define PICK(a, b, name, ...) name
#define TRY(...) PICK(__VA_ARGS__, TRY_2, TRY_1)(__VA_ARGS__)
#define TRY_2(call, type) do { cudaError_t const e = (call); if (cudaSuccess != e) { cudaGetLastError(); throw type{}; } } while (0)
#define TRY_1(call) TRY_2(call, Error)
#define TRY_APART(function, ...) do { const ::cudaError_t e = function(__VA_ARGS__); switch (e) { case ::cudaSuccess: break; default: ::cudaGetLastError(); throw Error(); } } while (0)
template <class T> void any_family(T result, const char* call) { if (result) { puts(call); exit(1); } }
#define ANY(value) any_family((value), #value)
namespace util { inline cudaError_t or_die(cudaError_t e, int line) { if (e != cudaSuccess) LOG(FATAL) << line; return e; } }
#define safe(call) or_die((call), __LINE__)
#define ALWAYS_ASSERT(x, format, ...) do { if (!(x)) { fprintf(stderr, format, __VA_ARGS__); abort(); } } while (false)
#define VERIFY(x) do { auto e = (x); ALWAYS_ASSERT(e == cudaSuccess, "%d", (int)e); } while (0)
inline void gate(cudaError_t code, int line, bool stop = true) { if (code != cudaSuccess) { printf("%d", line); if (stop) exit(code); } }
#define GATE(call) { gate((call), __LINE__); }
template <bool Throws> bool called(cudaError_t e) { if (e == cudaSuccess) return true; cudaGetLastError(); if (Throws) throw Error(); return false; }
#define CALL(call) (called<false>(call))
#define CALL_THROW(call) (called<true>(call))
#ifdef NDEBUG
#define ASSERT_SUCCESS(call) do { (call); } while (0)
#else
#define ASSERT_SUCCESS(call) do { cudaError_t const e = (call); if (e) puts("no"); assert(e == cudaSuccess); } while (0)
#endif
#define AS_LAMBDA(call) [&] { cudaError_t e = (call); if (e) abort(); }()
#define AS_EXPRESSION(call) ({ cudaError_t e = (call); if (e) abort(); e; })
#define PROPAGATE(call) if (cudaError_t e = (call); e != cudaSuccess) return e; else (void)0
#define ALIAS RUNTIME

int uses(void** p, cublasHandle_t h) {
  int result = 0;
  RETURNING(cudaMemset(p, 0, 4));
  JUMPING(cudaMemset(p, 0, 4), result, out);
  if (!WORKED(cudaMemset(p, 0, 4))) puts("no");
  if (SETTLED(cudaMemset(p, 0, 4)) != cudaSuccess) puts("no");
  RUNTIME(cudaMemset(p, 0, 4));
  BLAS(cublasDestroy(h));
  TRY(cudaMemset(p, 0, 4));
  TRY(cudaMemset(p, 0, 4), OutOfMemory);
  TRY_APART(cudaMemset, p, 0, 4);
  ANY(cudaMemset(p, 0, 4));
  ANY(cuInit(0));
  util::safe(cudaMemset(p, 0, 4));
  VERIFY(cudaMemset(p, 0, 4));
  GATE(cudaMemset(p, 0, 4))
  CALL(cudaMemset(p, 0, 4));
  ASSERT_SUCCESS(cudaSetDevice(0));
  AS_LAMBDA(cudaMemset(p, 0, 4));
  AS_EXPRESSION(cudaMemset(p, 0, 4));
  ALIAS(cudaMemset(p, 0, 4));
out:
  return result;
}

cudaError_t propagates(void** p) {
  PROPAGATE(cudaMalloc(p, 4));
  return cudaSuccess;
}

struct Owner {
  ~Owner() {
    RUNTIME(cudaFree(p));
    CALL(cudaFree(p));  // expect: double-free
    ASSERT_SUCCESS(cudaFree(p));
    CALL_THROW(cudaFree(p));  // expect: throwing-cleanup
    TRY(cudaFree(p));  // expect: throwing-cleanup
  }
  void* p;
};
