#include <cuda_runtime_api.h>
namespace pool {
#include "impl.inc"
}
#include <stdio.h>
void hello() { ::puts("hello"); }
