#include <cutlass/gemm/device/gemm_universal_adapter.h>
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;

void faulty(Gemm::Arguments arguments, void* workspace) {
  Gemm gemm;
  gemm.get_workspace_size(arguments);
  gemm.initialize(arguments, workspace);  // expect: unchecked-call
  gemm();  // expect: unchecked-call
}

bool correct(Gemm& gemm) {
  auto status = gemm.run();
  return status == cutlass::Status::kSuccess;
}

// A namesake of the project's own.
struct SparseGemm { void run(); };
void own(SparseGemm gemm) { gemm.run(); }
