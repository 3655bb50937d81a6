// The machine that the environment describes:
//   STAND_IN_DEVICES=2                      the number of devices (1)
//   STAND_IN_CONCURRENT_MANAGED_ACCESS=0    managed memory faults on the host while a kernel is in flight (1)
//   STAND_IN_FAIL=cudaFree=1,cudaMemset=999 the first call of each named runtime function fails with that code
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model.h"

static int setting(const char* name, int fallback) {
  const char* value = getenv(name);
  return value ? atoi(value) : fallback;
}

void stand_in::give_up(const char* reason) {
  fprintf(stderr, "stand-in runtime: %s\n", reason);
  _exit(99);
}

int stand_in::device_count() { return setting("STAND_IN_DEVICES", 1); }

bool stand_in::has_concurrent_managed_access() { return setting("STAND_IN_CONCURRENT_MANAGED_ACCESS", 1); }

cudaError_t stand_in::injected_failure(const char* function) {
  static char* plan = strdup(getenv("STAND_IN_FAIL") ? getenv("STAND_IN_FAIL") : "");
  size_t length = strlen(function);
  for (char* entry = plan; (entry = strstr(entry, function)); entry += length) {
    if (entry[length] != '=') continue;
    entry[0] = '-';  // Spent: the next call succeeds.
    return static_cast<cudaError_t>(atoi(entry + length + 1));
  }
  return cudaSuccess;
}
