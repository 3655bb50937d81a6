// A tensor that must be on the host tells nothing of a device.
#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

__global__ void reset();

void restart(const at::Tensor& sizes) {
  TORCH_CHECK(sizes.is_cpu(), "the sizes are read on the host");
  reset<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>();
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

void restart_beside(const at::Tensor& sizes, const at::Tensor& cells) {
  TORCH_CHECK(sizes.is_cpu(), "the sizes are read on the host");
  reset<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>();  // expect: missing-device-guard
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("restart", &restart);
  m.def("restart_beside", &restart_beside);
}
