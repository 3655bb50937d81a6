namespace app {
int version() { return 1; }
}
#ifdef WITH_GPU
#include <cuda_runtime_api.h>
namespace app {
void drop(void *block) { cudaFree(block); }  // safe: WARN(
}
#else
namespace app {
void drop(void *) {}
}
#endif
