// Ways to test a status, each with a failing path that carries on.
void negated(void* p) { if (!(cudaFree(p) == cudaSuccess)) puts("no"); }  // expect: uncleared-error
void reversed(void* p) { if (cudaSuccess != cudaFree(p)) puts("no"); }  // expect: uncleared-error
void against_zero(void* p) { if (cudaFree(p) != 0) puts("no"); }  // expect: uncleared-error
void qualified(void* p) { if (cudaFree(p) != cudaError::cudaSuccess) puts("no"); }  // expect: uncleared-error
void only_success(void* p) { if (cudaFree(p) == cudaSuccess) puts("yes"); }  // expect: uncleared-error
void spelled_out(void* p) { if (not cudaFree(p)) puts("yes"); }  // expect: uncleared-error
void declared(void* p) { if (auto e = cudaFree(p)) puts("no"); }  // expect: uncleared-error
void initialised(void* p) { if (auto e = cudaFree(p); e != cudaSuccess) puts("no"); }  // expect: uncleared-error
void assigned(void* p) { cudaError_t e; if ((e = cudaFree(p)) != cudaSuccess) puts("no"); }  // expect: uncleared-error
void hinted(void* p) { if (__builtin_expect(cudaFree(p) != cudaSuccess, 0)) puts("no"); }  // expect: uncleared-error
void chosen(void* p) { puts(cudaFree(p) == cudaSuccess ? "yes" : "no"); }  // expect: uncleared-error
bool as_result(int* n) { return cudaGetDeviceCount(n) == cudaSuccess; }  // expect: uncleared-error
void hip(void* p) { if (hipFree(p) != hipSuccess) puts("no"); }  // expect: uncleared-error

void copied(void* p) {
  cudaError_t first = cudaFree(p);  // expect: uncleared-error
  cudaError_t second = first;
  if (second != cudaSuccess) puts("no");
}

void through_bool(void* p) {
  const bool ok = cudaFree(p) == cudaSuccess;  // expect: uncleared-error
  if (!ok) puts("no");
}

static bool failed(cudaError_t e) { return e != cudaSuccess; }
void through_helper(void* p) {
  if (failed(cudaFree(p))) puts("no");  // expect: uncleared-error
}

void printed(void* p) {
  cudaError_t e = cudaFree(p);  // expect: uncleared-error
  if (e != cudaSuccess) std::cerr << e << cudaGetErrorName(e) << std::endl;
}

void switched(int peer) {
  switch (cudaDeviceEnablePeerAccess(peer, 0)) {  // expect: uncleared-error
    case cudaSuccess:
    case cudaErrorPeerAccessAlreadyEnabled: break;
    default: abort();
  }
}

void skipped(void** p, int n) {
  for (int i = 0; i < n; ++i) {
    if (cudaSetDevice(i) != cudaSuccess) continue;  // expect: uncleared-error
    use(i);
  }
}

void cleared_too_late(void* p) {
  if (cudaFree(p) != cudaSuccess) puts("no");  // expect: uncleared-error
  kernel<<<1, 1>>>();
  CHECK(cudaGetLastError());
}

void cleared_sometimes(void* p, bool verbose) {
  if (cudaFree(p) != cudaSuccess) {  // expect: uncleared-error
    if (verbose) puts(cudaGetErrorString(cudaGetLastError()));
  }
}

void cleared_on_success(void* p) {
  if (cudaFree(p) == cudaSuccess) (void)cudaGetLastError();  // expect: uncleared-error
}

void caught_here(void** p) {
  try {
    if (cudaMalloc(p, 4) != cudaSuccess) throw std::bad_alloc();  // expect: uncleared-error
  } catch (...) {
    puts("no");
  }
}

bool polled(cudaStream_t s) { return cudaStreamQuery(s) == cudaSuccess; }  // expect: uncleared-error
