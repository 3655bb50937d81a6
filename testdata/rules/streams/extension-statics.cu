// An extension keeps in statics what belongs to one device or to one call.
#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

#include <mutex>

__global__ void scale(float* values);

void keeps_the_stream(torch::Tensor values) {
  static cudaStream_t stream = at::cuda::getCurrentCUDAStream();  // expect: wrong-stream
  scale<<<1, 32, 0, stream>>>(values.data_ptr<float>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void calls_once() {
  static std::once_flag once;
  std::call_once(once, [] {
    C10_CUDA_CHECK(cudaFuncSetAttribute(scale, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 16));  // expect: once-for-all-devices
  });
}

void* scratch() {
  static void* kept = nullptr;
  if (!kept) C10_CUDA_CHECK(cudaMalloc(&kept, 64));  // expect: once-for-all-devices
  return kept;
}

void* scratch_of_the_thread() {
  thread_local void* kept = nullptr;
  if (!kept) C10_CUDA_CHECK(cudaMalloc(&kept, 64));
  return kept;
}

void dispatched(torch::Tensor values) {
  AT_DISPATCH_FLOATING_TYPES(values.scalar_type(), "scale", [&] {  // expect: missing-device-guard
    scale<<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>(values.data_ptr<float>());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  });
}

#define ON_DEVICE_OF(tensor) const at::cuda::OptionalCUDAGuard guard(device_of(tensor));

void guarded_by_a_macro(torch::Tensor values) {
  ON_DEVICE_OF(values)
  scale<<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>(values.data_ptr<float>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

TORCH_LIBRARY_IMPL(sample, CUDA, library) {
  library.impl("dispatched", &dispatched);
  library.impl("guarded_by_a_macro", &guarded_by_a_macro);
}
