#include <cuda_runtime_api.h>
#include <errno.h>
#include <stdio.h>

int main(void) {
  /* The warning cannot be printed, which sets errno. */
  fclose(stderr);
  errno = ENOENT;
  cudaFree(NULL);  // safe: WARN(
  return errno != ENOENT;
}
