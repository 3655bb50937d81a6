/* C has no lambdas, so the generated macros take another form. */
#define _POSIX_C_SOURCE 200809L
#include <cuda_runtime_api.h>
#include <stdio.h>

int release(void* p, int n) {
  if (n) cudaFree(p); /* expect: unchecked-cleanup */
  else cudaFreeHost(p); /* expect: unchecked-cleanup */
  for (; n > 0; cudaSetDevice(--n)) {} /* expect: unchecked-call */
  n ? cudaFree(p) : cudaSuccess; /* expect: unchecked-cleanup expect: double-free */
  return cudaGetDeviceCount(&n) == cudaSuccess && n > 0; /* expect: uncleared-error */
}
