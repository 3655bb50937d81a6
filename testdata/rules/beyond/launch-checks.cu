#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) exit(1); } while (0)
#define CHECK_AND_CLEAR(call) do { if ((call) != cudaSuccess) { (void)cudaGetLastError(); return; } } while (0)
#define CHECK_LAUNCH() CHECK(cudaGetLastError())
#define LAUNCH_CHECKED(kernel, ...) do { kernel<<<1, 1>>>(__VA_ARGS__); CHECK_LAUNCH(); } while (0)
#define LAUNCH_CASE(n) case n: kernel<n><<<1, 1>>>(); break

void bare() { kernel<<<1, 1>>>(); }  // expect: unchecked-launch
void cleared() { kernel<<<1, 1>>>(); (void)cudaGetLastError(); CHECK_LAUNCH(); }  // expect: unchecked-launch
void peek_dropped() { kernel<<<1, 1>>>(); (void)cudaPeekAtLastError(); }  // expect: unchecked-launch
void sometimes(bool b) { kernel<<<1, 1>>>(); if (b) CHECK_LAUNCH(); }  // expect: unchecked-launch
void leaves(bool b) { kernel<<<1, 1>>>(); if (b) return; CHECK_LAUNCH(); }  // expect: unchecked-launch
void checked_before() { CHECK_LAUNCH(); kernel<<<1, 1>>>(); }  // expect: unchecked-launch
void returned() { return kernel<<<1, 1>>>(); }  // expect: unchecked-launch
void in_thread() { std::thread([] { kernel<<<1, 1>>>(); }).detach(); }  // expect: unchecked-launch

void several() { a<<<1, 1>>>(); b<<<1, 1>>>(); CHECK_LAUNCH(); }
void looped(int n) { while (n--) kernel<<<1, 1>>>(); CHECK_LAUNCH(); }
void peeked() { kernel<<<1, 1>>>(); CHECK(cudaPeekAtLastError()); }
void after_synchronize() { kernel<<<1, 1>>>(); CHECK(cudaDeviceSynchronize()); CHECK_LAUNCH(); }
void clear_on_other_failure() { kernel<<<1, 1>>>(); CHECK_AND_CLEAR(cudaDeviceSynchronize()); CHECK_LAUNCH(); }
cudaError_t to_caller() { kernel<<<1, 1>>>(); return cudaGetLastError(); }
void stored(cudaError_t* out) { kernel<<<1, 1>>>(); *out = cudaGetLastError(); }
void by_macro() { LAUNCH_CHECKED(kernel, 1); }
void by_cases(int n) { switch (n) { LAUNCH_CASE(1); LAUNCH_CASE(2); } CHECK_LAUNCH(); }
void switched(int n) { switch (n) { case 0: a<<<1, 1>>>(); break; default: b<<<1, 1>>>(); } CHECK_LAUNCH(); }
void dispatched(Type t) { AT_DISPATCH_FLOATING_TYPES(t, "k", ([&] { kernel<scalar_t><<<1, 1>>>(); })); CHECK_LAUNCH(); }
void named_lambda() { auto go = [&](int n) { kernel<<<n, 1>>>(); }; go(1); go(2); CHECK_LAUNCH(); }
void check_in_lambda() { auto verify = [] { CHECK_LAUNCH(); }; kernel<<<1, 1>>>(); verify(); }
void same_condition(int n) { if (n > 0) kernel<<<n, 1>>>(); if (n > 0) CHECK_LAUNCH(); }
__global__ void parent() { child<<<1, 1>>>(); }
__device__ void on_device() { child<<<1, 1>>>(); }

static void all_callers_check() { kernel<<<1, 1>>>(); }
void first_caller() { all_callers_check(); CHECK_LAUNCH(); }
void second_caller() { all_callers_check(); CHECK_LAUNCH(); }
template <int N> void inner() { kernel<N><<<1, 1>>>(); }
void middle() { inner<1>(); }
void outer() { middle(); CHECK_LAUNCH(); }
static void one_caller_forgets() { kernel<<<1, 1>>>(); }
void careful() { one_caller_forgets(); CHECK_LAUNCH(); }
void careless() { one_caller_forgets(); }  // expect: unchecked-launch
void recursive(int n) { kernel<<<1, 1>>>(); if (n) recursive(n - 1); }  // expect: unchecked-launch

template <class T> std::ostream& operator<<(std::ostream&, const Box<T>&);
template <class T> struct Box { friend std::ostream& operator<<<>(std::ostream&, const Box&); };
void shifts(Box<Box<Box<int>>> b) { operator<<<Box<Box<int>>>(std::cout, b); }
