#include <nccl.h>

void finish(ncclComm_t comm, float* values) {
  ncclAllReduce(values, values, 4, ncclFloat, ncclSum, comm, nullptr);  // expect: unchecked-call
  ncclCommDestroy(comm);  // expect: unchecked-cleanup
}
