# The library's user reads the last error and stops.
printf '%s\n' '#include <cuda_runtime_api.h>' 'void run();' 'int main() { run(); return cudaGetLastError() != cudaSuccess; }' |
  $CXX -x c++ - -x none a.cpp $RUNTIME -o a.out && ./a.out && ! FAIL=cudaMemcpy ./a.out
