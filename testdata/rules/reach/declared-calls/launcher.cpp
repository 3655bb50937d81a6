void faulty(Queue& queue, float* values) {
  queue.enqueue_kernel(scale, values);  // expect: unchecked-launch
}

void correct(float* values) {
  enqueue_kernel(scale, values);
  if (cudaGetLastError() != cudaSuccess) abort();
}
