// A project function declared to return a status is checked like the API's own.
cudaError_t upload(void* p);
CUresult map_range(void* p);
template <class T> cudaError_t fill(T* p);
auto flush() -> cudaError_t;
static inline ::cudaError_t drain() { return cudaDeviceSynchronize(); }
namespace gpu { cudaError_t start(); }
int count();
cudaError_t* last_slot();
cudaError_t overloaded(int);
void overloaded(float*);

void drops(float* p) {
  upload(p);  // expect: unchecked-call
  map_range(p);  // expect: unchecked-call
  fill<float>(p);  // expect: unchecked-call
  flush();  // expect: unchecked-call
  drain();  // expect: unchecked-call
  gpu::start();  // expect: unchecked-call
  cudaError_t status = upload(p);  // expect: unread-status
}

void silent(float* p, std::ostream& out, Timer timer) {
  (void)upload(p);
  count();
  last_slot();
  overloaded(p);
  out.flush();
  timer.start();
}

template <class F> void shadowed(F upload) { upload(nullptr); }

void shadowed_by_lambda() {
  auto flush = [] {};
  flush();
}

inline cudaError_t checked(cudaError_t status) {
  if (status != cudaSuccess) exit(1);
  return status;
}

void through_checker(void* p) { checked(cudaFree(p)); }
