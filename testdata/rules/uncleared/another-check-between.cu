#define CHECK_MPI(call) do { if ((call) != 0) throw 1; } while (0)

// Only a second failure, of MPI, gets past the clear.
void cleared_after_vote(void** work) {
  cudaError_t status = cudaMalloc(work, 8);
  int any_failed = status == cudaErrorMemoryAllocation;
  CHECK_MPI(vote(&any_failed));
  if (status != cudaSuccess) (void)cudaGetLastError();
}

void never_cleared(void** work) {
  cudaError_t status = cudaMalloc(work, 8); // expect: uncleared-error
  int any_failed = status == cudaErrorMemoryAllocation;
  CHECK_MPI(vote(&any_failed));
}
