#include <cufile.h>

void finish(void* buffer) {
  cuFileBufRegister(buffer, 4096, 0);  // expect: unchecked-call
  cuFileBufDeregister(buffer);  // expect: unchecked-cleanup
}
