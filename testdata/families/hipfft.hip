#include <hipfft/hipfft.h>

void finish(hipfftHandle plan, hipfftComplex* signal) {
  hipfftExecC2C(plan, signal, signal, HIPFFT_FORWARD);  // expect: unchecked-call
  hipfftDestroy(plan);  // expect: unchecked-cleanup
}
