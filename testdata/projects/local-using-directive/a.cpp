#include "log.h"
void first(void *block) { using namespace app; APP_WARN(cudaFree(block)); }
void second(void *block) { cudaFree(block); }  // safe: CUDA_CHECK_WARN(
namespace app {
void third(void *block) { cudaFree(block); }  // safe: APP_WARN(
}
