#include <cublasLt.h>

void finish(cublasLtHandle_t* fresh, cublasLtHandle_t old) {
  cublasLtCreate(fresh);  // expect: unchecked-call
  cublasLtDestroy(old);  // expect: unchecked-cleanup
}
