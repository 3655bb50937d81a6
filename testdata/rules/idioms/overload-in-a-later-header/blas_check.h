#pragma once
#include <cublas_v2.h>
#include "runtime_check.h"
inline void must(cublasStatus_t status, int line) { if (status != CUBLAS_STATUS_SUCCESS) std::exit(line); }
