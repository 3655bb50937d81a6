void arms(void* p) {
#if 0
  cudaFree(p); it's not even code {
#elif defined(A)
  cudaFree(p);  // expect: unchecked-cleanup
#elifdef B
  cudaFreeHost(p);  // expect: unchecked-cleanup
#else
# if 1
  cudaMemset(p, 0, 4);  // expect: unchecked-call
# else
  cudaMemset(p, 1, 4);
# endif
#endif
}

void opened_in_an_arm(void* p) {
#ifdef CHECKED
  CHECK(
#endif
  cudaGetLastError()
#ifdef CHECKED
  )
#endif
  ;
}

#ifdef OLD
void two_heads(void* p) {
#else
void two_heads(void* p, int) {
#endif
  cudaFree(p);  // expect: unchecked-cleanup
}

#ifdef __cplusplus
extern "C" {
#endif
API_EXPORT void WINAPI exported(void* p) { cudaFree(p); }  // expect: unchecked-cleanup
#ifdef __cplusplus
}
#endif

BEGIN_NAMESPACE(gpu)
template <class T, std::enable_if_t<(sizeof(T) > 1), int> = 0>
auto constrained(T* p) -> std::enable_if_t<Small<T>{}> { cudaFree(p); }  // expect: unchecked-cleanup
void defaulted(void* p, Options options = {}) { cudaFree(p); }  // expect: unchecked-cleanup
void (*returns_pointer(void* p))(int) { cudaFree(p); return 0; }  // expect: unchecked-cleanup
class API_EXPORT Derived final : public Base<int, 3> {
  Q_OBJECT
 public slots:
  void run() Q_DECL_OVERRIDE { cudaSetDevice(0); }  // expect: unchecked-call
};
END_NAMESPACE

PYBIND11_MODULE(gpu, m) {
  m.def("release", [](size_t p) { cudaFree((void*)p); });  // expect: unchecked-cleanup
}

static Registry registry{{"reset", [] { cudaSetDevice(0); }}};  // expect: unchecked-call
