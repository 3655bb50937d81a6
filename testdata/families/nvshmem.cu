#include <nvshmem_host.h>

void finish(void* buffer) {
  nvshmemx_buffer_register(buffer, 4096);  // expect: unchecked-call
  nvshmemx_buffer_unregister(buffer);  // expect: unchecked-cleanup
}
