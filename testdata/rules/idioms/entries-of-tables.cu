// A table's entry is the API function whose name it has, whatever its type is called.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

#include <loader/types.h>
struct Loaded { tcuMemFree* cuMemFree; void (*cuCtxDestroy)(CUcontext); };
struct Throwing { void cuStreamDestroy(CUstream stream); };

void release(Loaded* loaded, CUdeviceptr block, CUcontext context, CUstream stream) {
  loaded->cuMemFree(block);  // expect: unchecked-cleanup
  loaded->cuCtxDestroy(context);
  current()->driver.cuCtxSynchronize();  // expect: unchecked-call
  current()->cuStreamDestroy(stream);
}
