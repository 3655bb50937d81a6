void release(void* p, void* q) {
  // cudacheck: ignore[unchecked-cleanup] the process is about to end
  cudaFree(p);
  CHECK(cudaFree(q));  // cudacheck: ignore[unchecked-cleanup] expect: unused-suppression
}
