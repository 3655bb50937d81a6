// Two calls up, the check of another function's launch is where this error would surface, and no check of it.
#include <cuda_runtime.h>

static void launch_scale(float* p) { scale<<<1, 1>>>(p); }  // expect: unchecked-launch
static void launch_shift(float* p) { shift<<<1, 1>>>(p); }
void scale_all(float* p) { launch_scale(p); }
void shift_all(float* p) { launch_shift(p); }
void sum_all(float* p) {
  sum<<<1, 1>>>(p);
  if (cudaGetLastError() != cudaSuccess) abort();
}
void by_accident(float* p) { scale_all(p); sum_all(p); }
void on_purpose(float* p) {
  shift_all(p);
  if (cudaGetLastError() != cudaSuccess) abort();
}

// A callee that only may check does not turn the warning into a note.
void check_if(bool wanted) { if (wanted && cudaGetLastError() != cudaSuccess) abort(); }
void zero(float* p, bool wanted) {
  cudaMemset(p, 0, 4);  // expect: unchecked-call
  check_if(wanted);
}
