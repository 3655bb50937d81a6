// A name promises nothing: the definition decides.
#define CUDA_RT_CALL(call) call
#define CUDA_CHECK(call) do { call; } while (0)
#define C10_CUDA_CHECK(...) (__VA_ARGS__)
#define LOCKED(call) { lock(); call; unlock(); }
#define IGNORE(call) (void)(call)
#define DRIVER_CALL(call) do { pfn_##call; } while (0)
#define RELEASE(p) cudaFree(p)
#define RELEASE_AND_RESET(p) do { cudaFree(p); p = nullptr; } while (0)  // expect: unchecked-cleanup
#define gpuFree cudaFree
#define cudaFreeHost hipHostFree

cudaError_t uses(void* p, CUdeviceptr d) {
  CUDA_RT_CALL(cudaFree(p));  // expect: unchecked-cleanup
  CUDA_CHECK(cudaMemset(p, 0, 4));  // expect: unchecked-call expect: use-after-free
  C10_CUDA_CHECK(cudaFree(p));  // expect: unchecked-cleanup expect: double-free
  LOCKED(cudaFree(p));  // expect: unchecked-cleanup
  DRIVER_CALL(cuMemFree(d));  // expect: unchecked-cleanup
  cudaFreeHost(p);  // expect: unchecked-cleanup
  IGNORE(cudaFree(p));
  UNKNOWN(cudaFree(p));
  UNKNOWN(RELEASE(p));
  RELEASE_AND_RESET(p);
  RELEASE_AND_RESET(p);
  return CUDA_RT_CALL(cudaFree(p));
}

#undef CUDA_CHECK
#define CUDA_CHECK(call) do { if (call) abort(); } while (0)
void after_redefinition(void* p) { CUDA_CHECK(cudaFree(p)); }
