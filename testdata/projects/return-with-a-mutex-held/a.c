#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <pthread.h>
#define TRY(x) do { if ((x) != cudaSuccess) return -1; } while (0)
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int fill(int *cell) {
  TRY(cudaSetDevice(0));
  pthread_mutex_lock(&mutex);
  cudaMemset(cell, 0, 4);  // safe: LOG(
  pthread_mutex_unlock(&mutex);
  cudaDeviceSynchronize();  // unsafe: TRY(
  return 0;
}
int main(void) {
  int cell;
  fill(&cell);
  return pthread_mutex_trylock(&mutex);
}
