// Correct code, in the habits of larger projects.
#define CHECK(call) do { cudaError_t e_ = (call); if (e_ != cudaSuccess) { fprintf(stderr, "%d", e_); exit(1); } } while (0)
#define REQUIRE(condition) do { if (!(condition)) std::abort(); } while (0)
#define REQUIRE_EQ(a, b) REQUIRE((a) == (b))
#define FATAL() Fatal(__FILE__).stream()
struct Fatal { [[noreturn]] ~Fatal(); std::ostream& stream(); };
#define EXIT_IF(condition) if (condition) exit(1)

void required(void* p) { REQUIRE_EQ(cudaFree(p), cudaSuccess); }
void exit_if(void* p) { EXIT_IF(cudaFree(p) != cudaSuccess); }
void exit_by_ternary(void* p) { cudaFree(p) == cudaSuccess ? void() : abort(); }
void exit_by_or(void* p) { cudaFree(p) == cudaSuccess || (abort(), false); }
void exits_with_status(void* p) { if (auto e = cudaFree(p)) ::exit(e); }
void glog_check(void* p) { auto e = cudaFree(p); CHECK_EQ(e, cudaSuccess) << cudaGetErrorString(e); }
void tolerates_unloading(void* p) { auto e = cudaFree(p); if (e != cudaSuccess) { cudaGetLastError(); REQUIRE(e == cudaErrorCudartUnloading); } }
void do_once(void** p) { do { if (cudaMalloc(p, 4)) break; return; } while (0); cudaGetLastError(); }
cudaError_t first_failure(void* p, void* q) { auto a = cudaFree(p); auto b = cudaFree(q); return a != cudaSuccess ? a : b; }
cudaError_t keeps_first(void** p, int n) { cudaError_t first = cudaSuccess; while (n--) { auto e = cudaFree(p[n]); if (e && !first) first = e; } return first; }
std::pair<cudaError_t, int> in_pair(int n) { auto e = cudaGetDeviceCount(&n); if (e) return {e, 0}; return {cudaSuccess, n}; }
cudaError_t in_cub_style(void* p) { cudaError_t e = cudaSuccess; do { if (CubDebug(e = cudaFree(p))) break; } while (0); return e; }
void to_out_parameter(void* p, int* code) { if ((*code = cudaFree(p)) != 0) return; }
void to_member(Job& job) { job.status = cudaFree(job.p); if (job.status) puts("no"); }
void polls(cudaStream_t s) { for (;;) { auto e = cudaStreamQuery(s); if (e == cudaSuccess) break; if (e != cudaErrorNotReady) CHECK(e); } }
void polls_by_do(cudaEvent_t event) { cudaError_t e; do { e = cudaEventQuery(event); } while (e == cudaErrorNotReady); CHECK(e); }
void retries(void** p) { auto e = cudaMalloc(p, 4); if (e == cudaErrorMemoryAllocation) { cudaGetLastError(); trim(); e = cudaMalloc(p, 4); } CHECK(e); }
void status_as_number(void* p) { int e = cudaFree(p); if (e == 0) return; exit(e); }
void negated_twice(void* p) { if (!!cudaFree(p)) abort(); }
void in_array(void* p) { cudaError_t all[2] = {cudaFree(p), cudaFree(p)}; for (auto e : all) CHECK(e); }  // expect: double-free
void by_call_once(void* p) { std::call_once(flag, [] { CHECK(cudaSetDevice(0)); }); }
void by_invoked_lambda(void* p) { CHECK([&] { return cudaFree(p); }()); }
void by_choice(void* p, bool host) { CHECK(host ? cudaFreeHost(p) : cudaFree(p)); }
void per_configuration(void* p) {
#if CUDART_VERSION >= 11020
  cudaError_t e = cudaFreeAsync(p, 0);
#else
  cudaError_t e = cudaFree(p);
#endif
  CHECK(e);
}
void throws_the_status(void** p) { auto e = cudaMalloc(p, 4); if (e) { cudaGetLastError(); throw thrust::system_error(e, thrust::cuda_category()); } }
void mpi(void* p) { if (cudaFree(p)) MPI_Abort(MPI_COMM_WORLD, 1); }
void unreachable(void* p) { if (cudaFree(p)) __builtin_trap(); }
