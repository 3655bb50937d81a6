void pinned() { void* p; CHECK(cudaMallocHost(&p, 4)); CHECK(cudaFree(p)); }  // expect: mismatched-free
void device() { float* p; CHECK(cudaMalloc((void**)&p, 4)); CHECK(cudaFreeHost((void*)p)); }  // expect: mismatched-free
void to_free() { float* p; CHECK(cudaMalloc(reinterpret_cast<void**>(&p), 4)); free(p); }  // expect: mismatched-free
void to_delete() { int* p; CHECK(cudaMallocManaged(&p, 4)); delete[] p; }  // expect: mismatched-free
void from_malloc() { int* p = (int*)malloc(4); CHECK(cudaFree(p)); }  // expect: mismatched-free
void from_new() { int* p = new int[4]; CHECK(cudaFreeHost(p)); }  // expect: mismatched-free
void mapping(cudaIpcMemHandle_t h) { void* p; CHECK(cudaIpcOpenMemHandle(&p, h, 0)); CHECK(cudaFree(p)); }  // expect: mismatched-free
void copy() { void* p; CHECK(cudaMallocHost(&p, 4)); void* q = p; CHECK(cudaFree(q)); }  // expect: mismatched-free
void field(Job& job) { CHECK(cudaMallocHost(&job.p, 4)); CHECK(cudaFree(job.p)); }  // expect: mismatched-free
void hip() { void* p; CHECK(hipMalloc(&p, 4)); free(p); }  // expect: mismatched-free

void ordered(cudaStream_t s) { void* p; CHECK(cudaMallocAsync(&p, 4, s)); CHECK(cudaFree(p)); }
void host_alloc() { void* p; CHECK(cudaHostAlloc(&p, 4, 0)); CHECK(cudaFreeHost(p)); }
void registered() { void* p = malloc(4); CHECK(cudaHostRegister(p, 4, 0)); CHECK(cudaHostUnregister(p)); free(p); }
void reused() { void* p; CHECK(cudaMalloc(&p, 4)); CHECK(cudaFree(p)); p = malloc(4); free(p); }
void two_jobs(Job& a, Job& b) { CHECK(cudaMallocHost(&a.p, 4)); CHECK(cudaFree(b.p)); }
void other_job(Job* a, Job* b) { CHECK(cudaMallocHost(&a->p, 4)); a = b; CHECK(cudaFree(a->p)); }
void swapped(void*& q) { void* p; CHECK(cudaMallocHost(&p, 4)); std::swap(p, q); CHECK(cudaFree(p)); }
void own_free(Pool& pool) { void* p; CHECK(cudaMalloc(&p, 4)); pool.free(p); }
void table() { void** p = (void**)malloc(8); CHECK(cudaMalloc(&p[0], 4)); CHECK(cudaFree(p[0])); free(p); }
void table_by_pointer() { void** p = (void**)malloc(8); CHECK(cudaMalloc(p, 4)); CHECK(cudaFree(*p)); free(p); }
void next_index(void** p, int i) { CHECK(cudaMallocHost(&p[i], 4)); ++i; CHECK(cudaFree(p[i])); }
void placed(void* at) { int* p = new (at) int; CHECK(cudaFree(p)); }

void correlated(bool pinned) {
  void* p;
  if (pinned) CHECK(cudaMallocHost(&p, 4)); else p = malloc(4);
  if (!pinned) free(p); else CHECK(cudaFreeHost(p));
}

void per_configuration() {
  void* p;
#ifdef PINNED
  CHECK(cudaMallocHost(&p, 4));
#else
  p = malloc(4);
#endif
  use(p);
#ifndef PINNED
  free(p);
#else
  CHECK(cudaFreeHost(p));
#endif
}

class Staging { Staging(); ~Staging(); void* p_; };
Staging::Staging() { CHECK(cudaMallocHost(&this->p_, 4)); }
Staging::~Staging() { CHECK(cudaFree(p_)); }  // expect: mismatched-free

struct SameMemberName {
  SameMemberName() { CHECK(cudaMalloc(&p_, 4)); }
  ~SameMemberName() { CHECK(cudaFree(p_)); }
  void* p_;
};

struct Either {
  Either() { if (pinned_) CHECK(cudaMallocHost(&p_, 4)); else CHECK(cudaMalloc(&p_, 4)); }
  ~Either() { if (pinned_) CHECK(cudaFreeHost(p_)); else CHECK(cudaFree(p_)); }
  void* p_;
  bool pinned_;
};

template <int Kind> struct Store;
template <> struct Store<0> { void open() { CHECK(cudaMalloc(&p, 4)); } void close() { CHECK(cudaFree(p)); } void* p; };
template <> struct Store<1> { void adopt(void* q) { p = q; } void close() { free(p); } void* p; };
