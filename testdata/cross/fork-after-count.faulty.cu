// Counting the devices starts CUDA, so the child cannot use it.
#include <sys/wait.h>
#include <unistd.h>

#include "support/fixture.h"
#include "support/warn.h"

static int count_devices() {
  int count = 0;
  MUST(cudaGetDeviceCount(&count));
  return count;
}

static int work() {
  cudaError_t status = cudaSetDevice(0);
  WARN(status);
  return status == cudaSuccess ? 0 : 1;
}

int main() {
  printf("has a device: %d\n", count_devices() > 0);
  if (fork() == 0) {  // expect: fork-after-init
    _exit(work());
  }
  int child_status = -1;
  wait(&child_status);
  record_result(child_status, 0);
  return run_later_code();
}
