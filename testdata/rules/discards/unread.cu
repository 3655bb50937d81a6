void never(void* p) {
  cudaError_t a = cudaFree(p);  // expect: unread-status
  auto b = cudaFree(p);  // expect: unread-status expect: double-free
  const cudaError_t c{cudaFree(p)};  // expect: unread-status
  cudaError_t d(cudaFree(p));  // expect: unread-status
  int e = (int)cudaFree(p);  // expect: unread-status
  CUresult f = cuInit(0);  // expect: unread-status
}

cudaError_t overwritten(void* p) {
  cudaError_t status;
  status = cudaMemset(p, 0, 4);  // expect: unread-status
  status = cudaFree(p);
  return status;
}

cudaError_t overwritten_on_both_arms(void* p, bool b) {
  cudaError_t status = cudaMemset(p, 0, 4);  // expect: unread-status
  if (b) status = cudaFree(p);
  else status = cudaSuccess;
  return status;
}

cudaError_t shadowed(void* p) {
  cudaError_t status = cudaSuccess;
  { cudaError_t status = cudaFree(p); }  // expect: unread-status
  return status;
}

cudaError_t outer_is_unread(void* p) {
  cudaError_t status = cudaMemset(p, 0, 4);  // expect: unread-status
  { cudaError_t status = cudaFree(p); return status; }
}

void member_of_the_same_name(void* p, Job& job) {
  cudaError_t status = cudaFree(p);  // expect: unread-status
  use(job.status);
}

cudaError_t last_of_a_loop(void** p, int n) {
  cudaError_t status = cudaSuccess;
  for (int i = 0; i < n; ++i) status = cudaFree(p[i]);
  return status;
}

void read_next_time_round(void** p) {
  cudaError_t status = cudaSuccess;
  while (more()) { use(status); status = cudaFree(*p++); }
}

void not_local(void* p, cudaError_t& out, cudaError_t* slot, Job& job) {
  static cudaError_t once = cudaSetDevice(0);
  out = cudaFree(p);
  *slot = cudaFree(p);  // expect: double-free
  slot[1] = cudaFree(p);
  job.status = cudaFree(p);
  global_status = cudaFree(p);
  auto& alias = job.status;
  alias = cudaFree(p);
}

void read_by_guard(void* p) {
  cudaError_t status = cudaSuccess;
  auto guard = finally([&] { use(status); });
  status = cudaFree(p);
}

void read_through_pointer(void* p) {
  cudaError_t status;
  watch(&status);
  status = cudaFree(p);
  wake();
}

cudaError_t read_through_reference(void* p) {
  cudaError_t status;
  cudaError_t& alias = status;
  status = cudaFree(p);
  return alias;
}

cudaError_t stored_by_lambda(void* p) {
  cudaError_t status = cudaSuccess;
  run([&] { status = cudaFree(p); });
  return status;
}

void read_in_handler(void* p) {
  cudaError_t status = cudaSuccess;
  try { status = cudaFree(p); work(); } catch (...) { use(status); }
}

void read_in_one_configuration(void* p) {
  cudaError_t status = cudaFree(p);
#ifdef VERBOSE
  use(status);
#endif
}

void asserted(void* p) {
  cudaError_t status = cudaFree(p);
  assert(status == cudaSuccess);
}

#define CHECK_STATUS() if (status) exit(1)
void read_by_macro(void* p) {
  cudaError_t status = cudaFree(p);
  CHECK_STATUS();
}

int accumulated(void* p) {
  int failed = cudaMemset(p, 0, 4);
  failed |= cudaFree(p);
  return failed;
}

void into_an_object(void* p) { Checked checked = cudaFree(p); }
void into_a_checking_object(void* p) { Checked checked; checked = cudaFree(p); checked = cudaFree(p); }  // expect: double-free
