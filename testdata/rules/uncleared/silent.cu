// Tested statuses that leave nothing behind, or whose fate is another function's business.
[[noreturn]] void die(const char*);
void fatal(const char*) __attribute__((noreturn));
static void give_up() { puts("no"); std::exit(1); }
static void forget() { cudaGetLastError(); }
static bool failed(cudaError_t e) { return e != cudaSuccess; }
#define FORGET() (void)cudaGetLastError()
#define UNLIKELY(x) __builtin_expect(!!(x), 0)

void aborts(void* p) { if (cudaFree(p)) std::abort(); }
void terminates(void* p) { if (cudaFree(p)) std::terminate(); }
void no_return(void* p) { if (cudaFree(p)) die("no"); }
void gnu_no_return(void* p) { if (cudaFree(p)) fatal("no"); }
void exits_in_helper(void* p) { if (cudaFree(p)) give_up(); }
void logs_fatally(void* p) { if (cudaFree(p)) LOG(FATAL) << "no"; }
void logs_fatally_if(void* p) { LOG_IF(FATAL, cudaFree(p) != cudaSuccess) << "no"; }
void asserts_false(void* p) { if (cudaFree(p)) assert(false && "no"); }
void asserts_not_text(void* p) { if (cudaFree(p)) assert(!"no"); }
void asserts_later(void* p) { auto e = cudaFree(p); if (e) puts("no"); assert(e == cudaSuccess); }
void clears(void* p) { if (cudaFree(p)) cudaGetLastError(); }
void clears_in_helper(void* p) { if (cudaFree(p)) forget(); }
void clears_in_macro(void* p) { if (UNLIKELY(cudaFree(p) != cudaSuccess)) FORGET(); }
void clears_in_message(void* p) { if (cudaFree(p)) puts(cudaGetErrorString(cudaGetLastError())); }
void clears_first(void* p) { auto e = cudaFree(p); cudaGetLastError(); if (e) puts("no"); }
void clears_afterwards(void* p) { if (cudaFree(p)) puts("no"); cudaGetLastError(); }
void clears_in_else(void* p) { if (cudaFree(p) == cudaSuccess) puts("yes"); else cudaGetLastError(); }
void clears_by_bool(void* p) { bool ok = cudaFree(p) == cudaSuccess; if (!ok) cudaGetLastError(); }
void clears_by_helper_test(void* p) { if (failed(cudaFree(p))) cudaGetLastError(); }
void clears_in_loop(void** p) { while (cudaMalloc(p, 4)) { cudaGetLastError(); trim(); } }
void clears_by_lambda(void* p) { auto clear = [] { cudaGetLastError(); }; if (cudaFree(p)) clear(); }
void exits_by_lambda(void* p) { auto fail = [](const char* s) { puts(s); exit(1); }; if (cudaFree(p)) fail("no"); }
void greater(void* p) { if (cudaFree(p) > cudaSuccess) exit(1); }
void compared_with_false(void* p) { bool ok = !cudaFree(p); if (ok == false) exit(1); }
void cast(void* p) { if (static_cast<int>(cudaFree(p)) != 0) exit(1); }
void either(void* p, void* q) { if (cudaFree(p) || cudaFree(q)) exit(1); }
void both(void* p, void* q) { auto a = cudaFree(p), b = cudaFree(q); if (a != cudaSuccess || b != cudaSuccess) exit(1); }
void summed(void* p, void* q) { int e = cudaFree(p); e |= cudaFree(q); if (e) exit(1); }
void chained(void* p, void* q) { auto e = cudaFree(p); if (e == cudaSuccess) e = cudaFree(q); if (e) exit(1); }
void all_ok(void* p, void* q) { bool ok = cudaFree(p) == cudaSuccess; ok = ok && cudaFree(q) == cudaSuccess; if (!ok) exit(1); }
void all_ok_in_place(void* p) { bool ok = true; ok &= cudaFree(p) == cudaSuccess; if (!ok) exit(1); }
void flagged(void* p) { bool bad = false; if (cudaFree(p)) bad = true; if (bad) exit(1); }
cudaError_t returns(void* p) { if (auto e = cudaFree(p)) return e; return cudaSuccess; }
int returns_cast(void** p) { auto e = cudaMalloc(p, 4); if (e) return (int)e; return 0; }
Status converts(void** p) { auto e = cudaMalloc(p, 4); if (e) return Status::from(e); return {}; }
void hands_on(void* p) { auto e = cudaFree(p); if (e) on_error(e); }
void stores(void* p, Job* job) { auto e = cudaFree(p); if (e) job->error = e; }
void driver(CUdeviceptr p) { if (cuMemFree(p) != CUDA_SUCCESS) puts("no"); }
void library(cublasHandle_t h) { if (cublasDestroy(h) != CUBLAS_STATUS_SUCCESS) puts("no"); }
void last_error_itself() { if (cudaGetLastError() != cudaSuccess) puts("no"); }
bool not_recovered_from(void* p) { if (cudaMemset(p, 0, 4)) return false; return true; }
void not_recovered_throw(void* p) { if (cudaMemset(p, 0, 4)) throw Error(); }

bool not_ready(cudaEvent_t event) {
  cudaError_t e = cudaEventQuery(event);
  if (e == cudaErrorNotReady) return false;
  if (e != cudaSuccess) abort();
  return true;
}

void spins(cudaStream_t s) {
  cudaError_t e;
  while ((e = cudaStreamQuery(s)) == cudaErrorNotReady) yield();
  CHECK(e);
}

void tolerates_and_clears(int peer) {
  cudaError_t e = cudaDeviceEnablePeerAccess(peer, 0);
  if (e == cudaErrorPeerAccessAlreadyEnabled) cudaGetLastError();
  else CHECK(e);
}

void switched(int peer) {
  switch (cudaDeviceEnablePeerAccess(peer, 0)) {
    case cudaErrorPeerAccessAlreadyEnabled: cudaGetLastError(); [[fallthrough]];
    case cudaSuccess: break;
    default: abort();
  }
}

int clears_at_label(void** p) {
  if (cudaMalloc(p, 4)) goto fail;
  return 0;
fail:
  cudaGetLastError();
  return -1;
}

void clears_in_handler(void** p) {
  try { if (cudaMalloc(p, 4)) throw 1; } catch (...) { cudaGetLastError(); }
}

int main() {
  if (cudaSetDevice(0) != cudaSuccess) { puts("no"); return 1; }
  if (cudaDeviceReset() != cudaSuccess) puts("no");
}
