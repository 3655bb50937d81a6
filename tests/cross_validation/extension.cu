// A PyTorch operator that launches on the default stream of whatever device is current.
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAException.h>
#include <torch/library.h>

__global__ void double_each(float* values, int64_t count) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) values[index] *= 2;
}

void double_in_place(at::Tensor values) {
  const int64_t count = values.numel();
  const unsigned blocks = (count + 255) / 256;
  double_each<<<blocks, 256>>>(values.data_ptr<float>(), count);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

TORCH_LIBRARY(fixture, library) {
  library.def("double_in_place(Tensor(a!) values) -> ()", &double_in_place);
}
