// Faults that look a little unlike the usual ones.
#define CHECK(call) do { if ((call) != cudaSuccess) exit(1); } while (0)
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define BOTH(first, second) do { first; CHECK(second); } while (0)
#define FORWARD(...) __VA_ARGS__
#define REPEAT(n, call) for (int i = 0; i < n; ++i) CHECK(call)

void first_argument(void* p) { BOTH(cudaFree(p), cudaSetDevice(0)); }  // expect: unchecked-cleanup
void forwarded(void* p) { FORWARD(cudaFree(p)); }  // expect: unchecked-cleanup
int larger(void* p) { return LARGER(cudaFree(p), 0); }  // expect: double-evaluation
void repeated_on_purpose() { REPEAT(3, cudaDeviceSynchronize()); }
void inside_a_check(void* p) { CHECK((cudaFree(p), cudaSuccess)); }  // expect: unchecked-cleanup
void in_handler(void* p) { try { work(); } catch (...) { cudaFree(p); throw; } }  // expect: unchecked-cleanup
void compared_only(void* p) { bool ok = cudaFree(p) == cudaSuccess; }  // expect: unread-status
void removed_long_ago() { cudaThreadSynchronize(); }  // expect: unchecked-call
void versioned(CUdeviceptr p) { cuMemFree_v2(p); }  // expect: unchecked-cleanup
void unbound() { cudaUnbindTexture(texture); }  // expect: unchecked-cleanup
void in_a_namespace(void* p, size_t n) { ::cub::DeviceScan::ExclusiveSum(p, n, p, p, 1); }  // expect: unchecked-call
void through_a_pointer() { (*kernel)<<<1, 1>>>(); }  // expect: unchecked-launch
void from_a_table(int i) { kernels[i]<<<1, 1>>>(); }  // expect: unchecked-launch
void only_synchronized() {
  k<<<1, 1>>>();  // expect: unchecked-launch
  CHECK(cudaDeviceSynchronize());
}
void check_in_assert() { k<<<1, 1>>>(); assert(cudaGetLastError() == cudaSuccess); }  // expect: call-in-assert
void allocated_again() {
  void* p;
  CHECK(cudaMalloc(&p, 4));  // expect: missing-free
  CHECK(cudaMalloc(&p, 8));
  CHECK(cudaFree(p));
}
void allocated_in_a_loop(int n) { void* p = nullptr; while (n--) CHECK(cudaMalloc(&p, 4)); CHECK(cudaFree(p)); }  // expect: missing-free
void pitched() { void* p; size_t pitch; CHECK(cudaMallocPitch(&p, &pitch, 4, 4)); }  // expect: missing-free
void array_as_memory() { cudaArray_t a; CHECK(cudaMallocArray(&a, nullptr, 4)); CHECK(cudaFree(a)); }  // expect: mismatched-free
void driver_pinned() { void* p; CHECK_DRIVER(cuMemAllocHost(&p, 4)); free(p); }  // expect: mismatched-free
Job* managed_object() { Job* j; CHECK(cudaMallocManaged(&j, 4)); k<<<1, 1>>>(j); CHECK(cudaGetLastError()); j->size = 1; return j; }  // expect: managed-access-before-sync
void asynchronous_copy(int* h) { int* p; CHECK(cudaMallocManaged(&p, 4)); k<<<1, 1>>>(p); CHECK(cudaGetLastError()); CHECK(cudaMemcpyAsync(h, p, 4, cudaMemcpyDefault)); *h = *p; CHECK(cudaFree(p)); }  // expect: managed-access-before-sync
void probed(void* p) { cudaPointerAttributes a; if (cudaPointerGetAttributes(&a, p) == cudaErrorInvalidValue) puts("host"); }  // expect: uncleared-error
void reset_to_success(int peer) { auto e = cudaDeviceEnablePeerAccess(peer, 0); if (e == cudaErrorPeerAccessAlreadyEnabled) e = cudaSuccess; CHECK(e); }  // expect: uncleared-error
cudaError_t tolerated_then_returned(int peer) { auto e = cudaDeviceEnablePeerAccess(peer, 0); return e == cudaErrorPeerAccessAlreadyEnabled ? cudaSuccess : e; }  // expect: uncleared-error
void checked_unless_tolerated(int peer) { auto e = cudaDeviceEnablePeerAccess(peer, 0); if (e != cudaErrorPeerAccessAlreadyEnabled) CHECK(e); }  // expect: uncleared-error
int counted() { int n; auto e = cudaGetDeviceCount(&n); if (e == cudaErrorNoDevice) n = 0; else CHECK(e); return n; }  // expect: uncleared-error
