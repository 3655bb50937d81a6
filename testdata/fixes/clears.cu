// A clear belongs on every failing path, and on no other.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <new>

#define LOGGED(call) do { \
    cudaError_t e = (call); /* expect: uncleared-error */ \
    if (e != cudaSuccess) { \
      puts(cudaGetErrorString(e)); \
    } \
  } while (0)
#define OR_FALSE(call) if ((call) != cudaSuccess) return false  // expect: uncleared-early-exit

bool by_macros(void** p) {
  LOGGED(cudaSetDevice(0));
  if (p) OR_FALSE(cudaMalloc(p, 4));
  return true;
}

void braceless(void* p, int n) {
  if (n)
    if (cudaFree(p) != cudaSuccess) puts("no");  // expect: uncleared-error
    else puts("yes");
  else puts("nothing");
}

void no_failing_branch(void* p, int n) {
  if (n) { if (cudaFree(p) == cudaSuccess) puts("yes"); }  // expect: uncleared-error
}

void in_else_if(void* p, int n) {
  if (n) puts("nothing");
  else if (!cudaFree(p)) puts("yes");  // expect: uncleared-error
  else if (n < 0) puts("no");
}

void in_compound_condition(int* n) {
  if (cudaGetDeviceCount(n) != cudaSuccess || *n == 0) puts("none");  // expect: uncleared-error
}

bool in_return(int* n) {
  return cudaGetDeviceCount(n) == cudaSuccess && *n > 0;  // expect: uncleared-error
}

void in_loop_conditions(int n) {
  while (cudaSetDevice(n) == cudaSuccess) ++n;  // expect: uncleared-error
  for (; cudaSetDevice(n) != cudaSuccess && n; --n) {}  // expect: uncleared-error
}

void in_declarations(void* p) {
  if (cudaError_t e = cudaFree(p)) puts(cudaGetErrorName(e));  // expect: uncleared-error
  if (auto e = cudaFree(p); e == cudaSuccess) puts("yes");  // expect: uncleared-error expect: double-free
  const bool ok = cudaFree(p) == cudaSuccess;  // expect: uncleared-error
  puts(ok ? "yes" : "no");
}

void in_switch(int peer) {
  switch (cudaDeviceEnablePeerAccess(peer, 0)) {  // expect: uncleared-error
    case cudaSuccess:
    case cudaErrorPeerAccessAlreadyEnabled: break;
    default: abort();
  }
}

void stored_under_braceless_if(void* p, int n) {
  cudaError_t e = cudaSuccess;
  if (n) e = cudaFree(p);  // expect: uncleared-error
  else e = cudaFreeHost(p);  // expect: uncleared-error
  if (e == cudaErrorInvalidValue) puts("invalid");
}

void after_case_label(int n) {
  cudaError_t e;
  switch (n) {
    case 0: e = cudaSetDevice(0); if (e) puts("no"); break;  // expect: uncleared-error
  }
}

void throws(void** p) {
  if (cudaMalloc(p, 4) != cudaSuccess)  // expect: uncleared-early-exit
    throw std::bad_alloc();
}

int jumps(void** p) {
  if (cudaMallocHost(p, 4)) goto fail;  // expect: uncleared-early-exit
  return 0;
fail:
  return 1;
}
