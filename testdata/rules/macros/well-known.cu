// With no definition in reach, the built-in table speaks.
void launches(float* p, cudaStream_t s) {
  kernel<<<1, 1, 0, s>>>(p);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
void launches_in_a_sample(float* p) { kernel<<<1, 1>>>(p); getLastCudaError("kernel"); }
void launches_in_cudf(float* p, cudaStream_t s) { kernel<<<1, 1, 0, s>>>(p); CUDF_CHECK_CUDA(s); }
void cleared(void** p) { if (C10_CUDA_ERROR_HANDLED(cudaMalloc(p, 4))) C10_CUDA_CLEAR_ERROR(); }
void marked(void** p) { if (C10_CUDA_ERROR_HANDLED(cudaMalloc(p, 4))) puts("no"); }  // expect: uncleared-error
void fatal(void* p) { if (cudaFree(p)) GGML_ABORT("no"); }
void kept_in_release(void* p) { FAISS_ASSERT(cudaFree(p) == cudaSuccess); }
void dropped_in_release(void* p) { DCHECK(cudaFree(p) == cudaSuccess); }  // expect: call-in-assert
void wrong_family() { C10_CUDA_CHECK(cuInit(0)); }  // expect: status-mismatch
void glog(void* p) { CHECK_EQ(cudaFree(p), cudaSuccess) << "no"; }
void gtest(void* p) { ASSERT_EQ(cudaSuccess, cudaFree(p)); }

struct Owner {
  ~Owner() {
    C10_CUDA_CHECK(cudaFree(p));  // expect: throwing-cleanup
    RMM_CUDA_TRY(cudaFree(p));  // expect: throwing-cleanup expect: double-free
    C10_CUDA_CHECK_WARN(cudaFree(p));
    RAFT_CUDA_TRY_NO_THROW(cudaFree(p));
    checkCudaErrors(cudaFree(p));
  }
  void* p;
};
