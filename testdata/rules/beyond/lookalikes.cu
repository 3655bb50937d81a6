// Code that resembles a fault and is none.
#define CHECK(call) do { if ((call) != cudaSuccess) exit(1); } while (0)
#define FREE_STATEMENT(p) cudaFree(p);
#define ALLOCATE(p) CHECK(cudaMalloc(&p, 4))
#define KEEP(status, call) status = (call)
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

cudaError_t value_of_a_statement_macro(void* p) { return FREE_STATEMENT(p) }
cudaError_t kept_by_macro(void* p) { cudaError_t e; KEEP(e, cudaFree(p)); return e; }
struct Api { void cudaFree(void* p); }; void method_of_the_same_name(Api& api, void* p) { api.cudaFree(p); }
void no_status(dim3 grid) { cudaGridDependencySynchronize(); cudaCreateChannelDesc<int>(); }
void streamed(void* p) { std::cout << cudaFree(p); }
void constructed(void* p) { Status{cudaFree(p)}.check(); Checker(cudaFree(p)); }  // expect: double-free
void allocated_by_macro() { void* p; ALLOCATE(p); CHECK(cudaFree(p)); }
void owner_first() { void* p = nullptr; Guard guard(p); CHECK(cudaMalloc(&p, 4)); }
void address_first() { void* p; track(&p); CHECK(cudaMalloc(&p, 4)); }
void address_in_a_table() { void *a, *b; void** all[] = {&a, &b}; CHECK(cudaMalloc(&a, 4)); for (auto p : all) CHECK(cudaFree(*p)); }
void stored_on_the_device(void** table) { void* p; CHECK(cudaMalloc(&p, 4)); CHECK(cudaMemcpy(table, &p, sizeof p, cudaMemcpyHostToDevice)); }
void wrapped() { int* p; CHECK(cudaMalloc(&p, 4)); thrust::device_ptr<int> owner(p); thrust::device_free(owner); }
void to_number(uintptr_t* out) { void* p; CHECK(cudaMalloc(&p, 4)); *out = reinterpret_cast<uintptr_t>(p); }
void to_descriptor(Job* job) { void* p; CHECK(cudaMalloc(&p, 4)); *job = Job{.data = p}; }
void to_texture(cudaResourceDesc* d) { cudaArray_t a; CHECK(cudaMallocArray(&a, nullptr, 4)); d->res.array.array = a; }
void swapped() { void *a, *b; CHECK(cudaMalloc(&a, 4)); CHECK(cudaMalloc(&b, 4)); std::swap(a, b); CHECK(cudaFree(a)); CHECK(cudaFree(b)); }
void grown(int n) { void* p = nullptr; while (n--) { if (p) CHECK(cudaFree(p)); CHECK(cudaMalloc(&p, n)); } CHECK(cudaFree(p)); }
void by_enum(Mode m) { void* p; if (m == Mode::Device) CHECK(cudaMalloc(&p, 4)); else p = malloc(4); if (m == Mode::Device) CHECK(cudaFree(p)); else free(p); }
void by_switch(int m) { void* p; switch (m) { case 0: CHECK(cudaMalloc(&p, 4)); break; default: CHECK(cudaMallocHost(&p, 4)); } switch (m) { case 0: CHECK(cudaFree(p)); break; default: CHECK(cudaFreeHost(p)); } }
void by_call() { void* p; if (on_gpu()) CHECK(cudaMalloc(&p, 4)); else p = malloc(4); if (on_gpu()) CHECK(cudaFree(p)); else free(p); }
template <bool B> void by_constant() { void* p; if constexpr (B) CHECK(cudaMalloc(&p, 4)); if constexpr (B) CHECK(cudaFree(p)); }
void by_two_conditions(int a, int b) { void* p; if (a && b) CHECK(cudaMalloc(&p, 4)); if (a && b) CHECK(cudaFree(p)); }
void by_rank(int rank) { cudaEvent_t e; if (rank == 0) CHECK(cudaEventCreate(&e)); if (rank != 0) return; CHECK(cudaEventDestroy(e)); }
void by_size(std::vector<int>& v) { void* p; if (!v.empty()) CHECK(cudaMalloc(&p, 4)); if (!v.empty()) CHECK(cudaFree(p)); }
void forever() { void* p; CHECK(cudaMalloc(&p, 4)); while (true) serve(); }
void freed_by_lambda() { void* p; CHECK(cudaMalloc(&p, 4)); auto done = [=] { CHECK(cudaFree(p)); }; done(); }
void freed_by_driver() { void* p; CHECK(cudaMalloc(&p, 4)); CHECK_DRIVER(cuMemFree((CUdeviceptr)p)); }
void mapped() { void *h, *d; CHECK(cudaHostAlloc(&h, 4, 0)); CHECK(cudaHostGetDevicePointer(&d, h, 0)); CHECK(cudaFreeHost(h)); }
void stream_of_graph(cudaStream_t s, cudaGraph_t* g) { CHECK(cudaStreamBeginCapture(s, 0)); k<<<1, 1, 0, s>>>(); CHECK(cudaStreamEndCapture(s, g)); CHECK(cudaGetLastError()); }
void launch_then_loop(int n) { for (int i = 0; i < n; ++i) { k<<<1, 1>>>(); if (i == 3) continue; work(); } CHECK(cudaGetLastError()); }
void launch_then_try() { try { k<<<1, 1>>>(); CHECK(cudaGetLastError()); } catch (...) {} }
void launch_then_comma() { k<<<1, 1>>>(), check(cudaGetLastError()); }
bool launch_as_bool() { k<<<1, 1>>>(); return cudaGetLastError() == cudaSuccess; }
cudaError_t launch_then_chain() { k<<<1, 1>>>(); cudaError_t e = cudaDeviceSynchronize(); if (e == cudaSuccess) e = cudaGetLastError(); return e; }
void launch_then_unknown_check() { k<<<1, 1>>>(); CUDA_KERNEL_CHECK(); }
void launch_then_unknown_word() { k<<<1, 1>>>(); CHECK_LAST_CUDA_ERROR; }
struct Checker { void verify() { CHECK(cudaGetLastError()); } void run() { k<<<1, 1>>>(); this->verify(); } };
void larger_of_values(int a) { int n; CHECK(cudaGetDeviceCount(&n)); use(LARGER(n, a)); }
