namespace gpu {
struct Timer {
  ~Timer();
  cudaEvent_t start;
};
}  // namespace gpu
