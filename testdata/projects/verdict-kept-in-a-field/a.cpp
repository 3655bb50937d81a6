#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
struct Job {
  bool ok;
  void run() {
    int to, from = 4;
    ok = cudaMemcpy(&to, &from, 4, cudaMemcpyDeviceToHost) == cudaSuccess;
    (void)cudaDeviceSynchronize();
  }
};
int main() {
  Job job;
  job.run();
  if (!job.ok) return cudaGetLastError();
}
