void* null_on_failure() {
  void* p;
  if (cudaMallocHost(&p, 4) != cudaSuccess) return nullptr;  // expect: uncleared-early-exit
  return p;
}

void throws(void** p) {
  cudaError_t e = cudaMalloc(p, 4);  // expect: uncleared-early-exit
  if (e != cudaSuccess) throw std::runtime_error(std::string("no: ") + cudaGetErrorString(e));
}

bool success_leaves_first(void* p) {
  if (cudaHostRegister(p, 4, 0) == cudaSuccess) return true;  // expect: uncleared-early-exit
  puts("no");
  return false;
}

int by_label(void** p, cudaIpcMemHandle_t handle) {
  if (cudaIpcOpenMemHandle(p, handle, 0)) goto fail;  // expect: uncleared-early-exit
  return 0;
fail:
  return -1;
}

int shared_return(void** p) {
  int result = 0;
  if (cudaMalloc(p, 4)) result = -1;  // expect: uncleared-error
  return result;
}

bool one_code_is_cleared(void** p) {
  cudaError_t e = cudaMalloc(p, 4);  // expect: uncleared-early-exit
  if (e == cudaErrorMemoryAllocation) { cudaGetLastError(); return false; }
  if (e != cudaSuccess) return false;
  return true;
}

void falls_back(void** p) {
  if (cudaMalloc(p, 4) != cudaSuccess) CHECK(cudaMallocManaged(p, 4));  // expect: uncleared-error
}

[[noreturn]] static void raise_error() { throw std::bad_alloc(); }
void throws_in_helper(void** p) {
  if (cudaMalloc(p, 4)) raise_error();  // expect: uncleared-early-exit
}

#define CHECK_OR(call, action) do { if ((call) != cudaSuccess) { action; } } while (0)
bool judged_at_each_use(void** p) {
  CHECK_OR(cudaMalloc(p, 4), return false);  // expect: uncleared-early-exit
  CHECK_OR(cudaMemset(*p, 0, 4), return false);
  CHECK_OR(cudaMemset(*p, 0, 4), abort());
  CHECK_OR(cudaMemset(*p, 0, 4), cudaGetLastError());
  CHECK_OR(cudaMemset(*p, 0, 4), puts("no"));  // expect: uncleared-error
  return true;
}
