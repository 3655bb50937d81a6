#include <cufft.h>

void finish(cufftHandle plan, cufftComplex* signal) {
  cufftExecC2C(plan, signal, signal, CUFFT_FORWARD);  // expect: unchecked-call
  cufftDestroy(plan);  // expect: unchecked-cleanup
}
