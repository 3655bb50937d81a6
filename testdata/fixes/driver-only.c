/* No runtime header is in reach. */
#include <cuda.h>

void release(CUdeviceptr p, CUcontext context) {
  cuCtxSetCurrent(context); /* expect: unchecked-call */
  if (p) cuMemFree(p); /* expect: unchecked-cleanup */
}
