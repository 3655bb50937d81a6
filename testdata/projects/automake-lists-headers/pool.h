#ifndef POOL_H
#define POOL_H
#include <cuda_runtime_api.h>
void drop(void *block);
cudaStream_t lane(void);
#endif
