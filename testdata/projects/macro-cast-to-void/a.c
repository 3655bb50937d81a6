#include <cuda_runtime_api.h>
#define DROP(p) cudaFree(p);
#define FILL(p) cudaMemset(p, 0, 4);
#define BOTH(p) FILL(p)
void drop(void *block) { (void)DROP(block); }
int fill(void *block) { return BOTH(block); }
