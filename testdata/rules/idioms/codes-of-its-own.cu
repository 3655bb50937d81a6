// A failure is put into the project's own words, and the code then stops on those.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

#include <wavelets.h>
void insist(int code);
void insist(int code) { if (code != 0) throw code; }

void by_branches(void** room) {
  int code = 0;
  if (cudaMalloc(room, 64) != cudaSuccess) code = -1;
  insist(code);
}
void tested_here(void** room) {
  wave_code code = cudaMalloc(room, 64) == cudaSuccess ? wave_fine : wave_broken;
  if (code != wave_fine) std::abort();
}

namespace cutlass {
namespace detail {
inline cutlass::Status translate(cudaError_t status) {
  if (status != cudaSuccess) {
    (void)cudaGetLastError();
    return cutlass::Status::kErrorInternal;
  }
  return cutlass::Status::kSuccess;
}
}
struct Plan {
  Status build() {
    cudaStream_t stream;
    Status status = detail::translate(cudaStreamCreate(&stream));
    if (status != Status::kSuccess) return status;
    return detail::translate(cudaStreamDestroy(stream));
  }
};
}

namespace mesh {
enum class Result { kFine, kBroken };
mesh::Result translate(cudaError_t status) {
  if (status == cudaSuccess) return mesh::Result::kFine;
  (void)cudaGetLastError();
  return mesh::Result::kBroken;
}
Result build() {
  cudaStream_t stream;
  Result result = translate(cudaStreamCreate(&stream));
  if (result != Result::kFine) return result;
  return translate(cudaStreamDestroy(stream));
}
}
