// Resources with an unusual handle or release.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

#include <cuda.h>
#include <cufile.h>
bool is_ready();

void volume(cudaExtent extent) {
  cudaPitchedPtr cells;
  MUST(cudaMalloc3D(&cells, extent));
  MUST(cudaMemset3D(cells, 0, extent));
  MUST(cudaFree(cells.ptr));
}
cudaPitchedPtr returned(cudaExtent extent) {
  cudaPitchedPtr cells;
  MUST(cudaMalloc3D(&cells, extent));
  return cells;
}
void kept(cudaExtent extent, cudaMemcpy3DParms* copy) {
  cudaPitchedPtr cells;
  MUST(cudaMalloc3D(&cells, extent));
  copy->dstPtr = cells;
}

void primary() {
  CUdevice device;
  MUST(cuDeviceGet(&device, 0));
  CUcontext context;
  MUST(cuDevicePrimaryCtxRetain(&context, device));  // expect: missing-free
  if (!is_ready()) return;
  MUST(cuDevicePrimaryCtxRelease(device));
}
void primary_for_good(CUdevice device) {
  CUcontext context;
  MUST(cuDevicePrimaryCtxRetain(&context, device));
  MUST(cuCtxSetCurrent(context));
}
void dies_with_its_context(CUdevice device) {
  CUcontext context;
  CUdeviceptr cells;
  MUST(cuCtxCreate(&context, 0, device));
  MUST(cuMemAlloc(&cells, 4));
  MUST(cuCtxDestroy(context));
  MUST(cuMemFree(cells));  // expect: use-after-free
}

void mapped(cudaExternalMemory_t memory, cudaExternalMemoryBufferDesc* what) {
  void* cells;
  MUST(cudaExternalMemoryGetMappedBuffer(&cells, memory, what));  // expect: missing-free
  MUST(cudaMemset(cells, 0, 4));
}

void batch(CUfileIOParams_t* reads) {
  CUfileBatchHandle_t handle;
  CUfileError_t status = cuFileBatchIOSetUp(&handle, 4);  // expect: missing-free
  if (status.err != CU_FILE_SUCCESS) std::abort();
  if (!is_ready()) return;
  cuFileBatchIODestroy(handle);
}
void batch_in_order() {
  CUfileBatchHandle_t handle;
  CUfileError_t status = cuFileBatchIOSetUp(&handle, 4);
  if (status.err != CU_FILE_SUCCESS) return;
  cuFileBatchIODestroy(handle);
}
