#define CHECK(call) do { if ((call) != cudaSuccess) exit(1); } while (0)
#define TRY(call) do { cudaError_t e = (call); if (e != cudaSuccess) return e; } while (0)
#define RELEASE(p) do { if (p) CHECK(cudaFree(p)); } while (0)
static void dispose(void* p) { CHECK(cudaFree(p)); }

void never() { void* p; CHECK(cudaMalloc(&p, 4)); CHECK(cudaMemset(p, 0, 4)); }  // expect: missing-free
void early(bool b) { void* p; CHECK(cudaMalloc(&p, 4)); if (b) return; CHECK(cudaFree(p)); }  // expect: missing-free
void stream() { cudaStream_t s; CHECK(cudaStreamCreate(&s)); CHECK(cudaStreamSynchronize(s)); }  // expect: missing-free
void to_kernel() { int* p; CHECK(cudaMalloc(&p, 4)); k<<<1, 1>>>(p + 1); CHECK(cudaGetLastError()); }  // expect: missing-free
void printed() { void* p; CHECK(cudaMalloc(&p, 4)); printf("%p", p); }  // expect: missing-free
void nulled() { void* p; CHECK(cudaMalloc(&p, 4)); p = nullptr; }  // expect: missing-free
void driver() { CUdeviceptr p; if (cuMemAlloc(&p, 4)) exit(1); }  // expect: missing-free
void skips(int n) { while (n--) { void* p; CHECK(cudaMalloc(&p, 4)); if (n & 1) continue; CHECK(cudaFree(p)); } }  // expect: missing-free

cudaError_t no_rollback(Job* job) {
  void *a, *b;
  TRY(cudaMalloc(&a, 4));  // expect: missing-free
  if (cudaError_t e = cudaMalloc(&b, 4)) return e;
  job->a = a;
  job->b = b;
  return cudaSuccess;
}

void* returned() { void* p; CHECK(cudaMalloc(&p, 4)); return p; }
Span in_braces() { char* p; CHECK(cudaMalloc(&p, 4)); return {p, 4}; }
char* offset() { char* p; CHECK(cudaMalloc(&p, 4)); return p + 1; }
void to_caller(void** out) { void* p; CHECK(cudaMalloc(&p, 4)); *out = p; }
void by_reference(void*& p) { CHECK(cudaMalloc(&p, 4)); }
void to_container(std::vector<void*>& all) { void* p; CHECK(cudaMalloc(&p, 4)); all.push_back(p); }
void to_owner() { void* p; CHECK(cudaMalloc(&p, 4)); std::unique_ptr<void, Free> owner{p}; }
void to_guard() { void* p; auto guard = finally([&] { dispose(p); }); CHECK(cudaMalloc(&p, 4)); }
void to_scope_exit() { void* p; CHECK(cudaMalloc(&p, 4)); SCOPE_EXIT { CHECK(cudaFree(p)); }; }
void to_helper() { void* p; CHECK(cudaMalloc(&p, 4)); dispose(p); }
void to_macro() { void* p; CHECK(cudaMalloc(&p, 4)); RELEASE(p); }
void to_alias() { void* p; CHECK(cudaMalloc(&p, 4)); auto* q = (char*)p; CHECK(cudaFree(q)); }
void to_list() { void *a, *b; CHECK(cudaMalloc(&a, 4)); CHECK(cudaMalloc(&b, 4)); for (void* p : {a, b}) CHECK(cudaFree(p)); }
void to_symbol() { void* p; CHECK(cudaMalloc(&p, 4)); CHECK(cudaMemcpyToSymbol(table, &p, sizeof p)); }
void to_callback(cudaStream_t s) { void* p; CHECK(cudaMallocHost(&p, 4)); CHECK(cudaLaunchHostFunc(s, done, p)); }
void cached() { static void* p; if (!p) CHECK(cudaMalloc(&p, 4)); }
void per_thread() { thread_local cudaStream_t s; CHECK(cudaStreamCreate(&s)); }
void in_order(cudaStream_t s) { void* p; CHECK(cudaMallocAsync(&p, 4, s)); CHECK(cudaFreeAsync(p, s)); }
void reset() { void* p; CHECK(cudaMalloc(&p, 4)); CHECK(cudaDeviceReset()); }
void exits() { void* p; CHECK(cudaMalloc(&p, 4)); exit(0); }
void throws(bool b) { void* p; CHECK(cudaMalloc(&p, 4)); if (b) throw Error(); CHECK(cudaFree(p)); }  // expect: leak-on-failure
void null_test() { void* p = nullptr; (void)cudaMalloc(&p, 4); if (p == nullptr) return; CHECK(cudaFree(p)); }
void optional(int n) { void* p = nullptr; if (n) CHECK(cudaMalloc(&p, n)); if (p != NULL) CHECK(cudaFree(p)); }
void same_condition(int n) { void* p; if (n > 0) CHECK(cudaMalloc(&p, n)); work(); if (n > 0) CHECK(cudaFree(p)); }
void same_member(Job& j) { cudaEvent_t e; if (j.timed) CHECK(cudaEventCreate(&e)); if (j.timed) CHECK(cudaEventDestroy(e)); }
void by_flag(void* p) { bool owns = false; if (!p) { CHECK(cudaMalloc(&p, 4)); owns = true; } if (owns) CHECK(cudaFree(p)); }
void in_loops(int n) { cudaStream_t s[4]; for (int i = 0; i < n; ++i) CHECK(cudaStreamCreate(&s[i])); for (int i = 0; i < n; ++i) CHECK(cudaStreamDestroy(s[i])); }
void member_of_owner() { Buffer buffer; CHECK(cudaMalloc(&buffer.p, 4)); }

cudaError_t rolls_back() {
  void *a = nullptr, *b = nullptr;
  cudaError_t status = cudaMalloc(&a, 4);
  if (status != cudaSuccess) goto none;
  if ((status = cudaMalloc(&b, 4)) != cudaSuccess) goto first;
  (void)cudaFree(b);
first:
  (void)cudaFree(a);
none:
  return status;
}

int main() { void* p; CHECK(cudaMalloc(&p, 4)); }
