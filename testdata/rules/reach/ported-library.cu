#ifdef USE_ROCM
#define CUBLAS_STATUS_SUCCESS HIPBLAS_STATUS_SUCCESS
#endif

void mapped(hipblasHandle_t handle, hipStream_t stream) {
  if (hipblasSetStream(handle, stream) != CUBLAS_STATUS_SUCCESS) abort();
}

void mistaken(hipblasHandle_t handle, hipStream_t stream) {
  if (hipblasSetStream(handle, stream) != hipSuccess) abort();  // expect: status-mismatch
}

void in_a_struct(void* buffer) {
  CUfileError_t status = cuFileBufRegister(buffer, 4096, 0);
  if (status.err != CU_FILE_SUCCESS || status.cu_err != CUDA_SUCCESS) abort();
  if (cuFileBufDeregister(buffer).err != CU_FILE_SUCCESS) abort();
  status = cuFileDriverClose();  // expect: unread-status
}

void leaks(cudssHandle_t handle) {
  cudssData_t data;
  if (cudssDataCreate(handle, &data) != CUDSS_STATUS_SUCCESS) abort();  // expect: missing-free
}
