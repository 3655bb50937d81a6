// Where a status is dropped, and where it only seems to be.
void dropped(void* p, int n) {
  ::cudaFree(p);  // expect: unchecked-cleanup
  (cudaFree(p));  // expect: unchecked-cleanup expect: double-free
  n && cudaFree(p);  // expect: unchecked-cleanup
  !n || cudaFree(p);  // expect: unchecked-cleanup
  n ? cudaFree(p) : cudaSuccess;  // expect: unchecked-cleanup
  cudaFree(p), n = 0;  // expect: unchecked-cleanup
  n = (cudaFree(p), 0);  // expect: unchecked-cleanup
  for (cudaSetDevice(0); n; --n) {}  // expect: unchecked-call
  for (; n; cudaSetDevice(--n)) {}  // expect: unchecked-call
  if (cudaFree(p); n) {}  // expect: unchecked-cleanup
  if (n) [[likely]] cudaFree(p);  // expect: unchecked-cleanup
  do cudaFree(p); while (--n);  // expect: unchecked-cleanup
  if constexpr (sizeof(n) == 4) cudaFree(p);  // expect: unchecked-cleanup
  switch (n) {
    case A::B: cudaFree(p); [[fallthrough]];  // expect: unchecked-cleanup
    case 1 ... 4: cudaFree(p); break;  // expect: unchecked-cleanup
    default: cudaFree(p);  // expect: unchecked-cleanup
  }
  n = ({ cudaFree(p); 1; });  // expect: unchecked-cleanup
#pragma omp parallel for
  for (int i = 0; i < n; ++i) cudaSetDevice(i);  // expect: unchecked-call
  _Pragma("omp critical") cudaFree(p);  // expect: unchecked-cleanup
done:
  cudaFree(p);  // expect: unchecked-cleanup
}

void deliberate(void* p) {
  (void)cudaFree(p);
  (void)(cudaFree(p));  // expect: double-free
  void(cudaFree(p));
  static_cast<void>(cudaFree(p));
  std::ignore = cudaFree(p);
  ::std::ignore = cudaFree(p);
  [[maybe_unused]] auto first = cudaFree(p);
  cudaError_t second __attribute__((unused)) = cudaFree(p);
  cudaError_t third = cudaFree(p);
  (void)third;
  cudaFree(p);  // NOLINT(bugprone-unused-return-value)
  cudaGetLastError();
}

void not_calls(void* p, Api* api, Api& table) {
  using Status = decltype(cudaFree(p));
  static_assert(sizeof(cudaFree(p)) == 4, "cudaFree(p);");
  static_assert(noexcept(cudaFree(p)) || true);
  extern cudaError_t cudaFree(void*);
  cudaError_t cudaDeviceReset();
  std::unique_ptr<void, decltype(&cudaFree)> owner(p, cudaFree);
  cudaGetErrorString(cudaSuccess);
  cudaFreeEverything(p);
  cudaDeviceProp properties{};
  cudaStream_t stream(nullptr);
}

auto trailing(void* p) -> decltype(cudaFree(p)) { return cudaFree(p); }
auto yielded = [](void* p) { return cudaFree(p); };
auto in_global_lambda = [](void* p) { cudaFree(p); };  // expect: unchecked-cleanup
cudaError_t at_start = cudaSetDevice(0);
cudaError_t by_statement_expression(void* p) { return ({ cudaFree(p); }); }
Task coroutine(void* p) { co_return cudaFree(p); }

struct Holder {
  Holder() : status_(cudaSetDevice(0)), size_{0} { cudaMalloc(&p_, 4); }  // expect: unchecked-call
  Holder(int n) try : size_{n} { cudaMalloc(&p_, 4); } catch (...) {}  // expect: unchecked-call
  Holder& operator=(Holder&&) & noexcept { cudaFree(p_); return *this; }  // expect: unchecked-cleanup
  void operator()(void* p) const { cudaFree(p); }  // expect: unchecked-cleanup
  explicit operator bool() const { cudaSetDevice(0); return p_; }  // expect: unchecked-call
  static void operator delete[](void* p) { cudaFree(p); }  // expect: unchecked-cleanup
  friend void reset(Holder& h) { cudaFree(h.p_); }  // expect: unchecked-cleanup
  template <class T> requires (sizeof(T) > 1) void put(T* p) { cudaFree(p); }  // expect: unchecked-cleanup
  template <class T> void take(T* p) requires Small<T> { cudaFree(p); }  // expect: unchecked-cleanup
  template <class... T> void all(T*... p) { (cudaFree(p), ...); }  // expect: unchecked-cleanup
  void record() { status_ = cudaSetDevice(0); }
  std::function<void()> hook_ = [this] { cudaFree(p_); };  // expect: unchecked-cleanup
  cudaError_t status_;
  int size_ : 4;
  void* p_;
};

void in_arguments(std::vector<void*>& all) {
  std::for_each(all.begin(), all.end(), [](void* p) { cudaFree(p); });  // expect: unchecked-cleanup
  std::thread([&]() mutable -> void { cudaSetDevice(0); }).join();  // expect: unchecked-call
  auto generic = []<class T>(T* p) { cudaFree(p); };  // expect: unchecked-cleanup
  for (auto& [key, p] : table) cudaFree(p);  // expect: unchecked-cleanup
  SCOPE_EXIT { cudaFree(all[0]); };  // expect: unchecked-cleanup
  struct Local { ~Local() { cudaDeviceSynchronize(); } } local;  // expect: unchecked-call
}

int old_style(p) void* p; { cudaFree(p); return 0; }  // expect: unchecked-cleanup
