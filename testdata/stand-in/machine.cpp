// The machine that the environment describes:
//   STAND_IN_DEVICES=2                      the number of devices (1)
//   STAND_IN_CONCURRENT_MANAGED_ACCESS=0    managed memory faults on the host while a kernel is in flight (1)
//   STAND_IN_FAIL=cudaFree=1,cudaMemset=999 the first call of each named runtime function fails with that code
//   STAND_IN_FAIL=cudaFree=1@3              its third call does
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <map>
#include <string>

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
  static auto& calls = *new std::map<std::string, long>;  // Never destroyed: some fixtures call at exit.
  const char* plan = getenv("STAND_IN_FAIL");
  const char* entry = plan ? strstr(plan, (std::string(function) + "=").c_str()) : nullptr;
  if (entry) {
    char* rest = nullptr;
    long code = strtol(strchr(entry, '=') + 1, &rest, 10);
    if (++calls[function] == (*rest == '@' ? atol(rest + 1) : 1)) return static_cast<cudaError_t>(code);
  }
  return cudaSuccess;
}
