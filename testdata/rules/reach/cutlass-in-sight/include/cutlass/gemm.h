#pragma once
namespace cutlass {
enum class Status { kSuccess, kErrorInternal };
namespace gemm::device {
template <typename Element>
class Gemm {
 public:
  static Status can_implement(int size);
  static size_t get_workspace_size(int size);
  Status initialize(int size);
  Status operator()() { return cudaGetLastError() == cudaSuccess ? Status::kSuccess : Status::kErrorInternal; }
};
}  // namespace gemm::device
struct Reference {
  void operator()();
  other::Status run();
};
}  // namespace cutlass
struct Table {
  Status run();
};
