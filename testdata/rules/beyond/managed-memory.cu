#define LAUNCH(p) do { kernel<<<1, 1>>>(p); CHECK(cudaGetLastError()); } while (0)
__managed__ int counter;
static void wait() { CHECK(cudaDeviceSynchronize()); }

int* touches(int* host, Job** jobs) {
  int* p;
  CHECK(cudaMallocManaged(&p, 8));
  p[0] = 1;
  kernel<<<1, 1>>>(p);
  CHECK(cudaGetLastError());
  p[0] = 2;  // expect: managed-access-before-sync
  *host = *p;  // expect: managed-access-before-sync
  printf("%d", p[1]);  // expect: managed-access-before-sync
  memset(p, 0, 8);  // expect: managed-access-before-sync
  std::memcpy(host, p, 8);  // expect: managed-access-before-sync
  ++counter;  // expect: managed-access-before-sync
  int* second = &p[1];
  size_t size = sizeof(*p) * p_count;
  host[0] = 0;
  CHECK(cudaDeviceSynchronize());
  p[0] = 3;
  return p;
}

void next_time_round(int n) {
  while (n--) {
    counter = n;  // expect: managed-access-before-sync
    LAUNCH(0);
  }
}

int on_one_path(bool b) { LAUNCH(0); if (b) wait(); return counter; }  // expect: managed-access-before-sync
int by_helper() { LAUNCH(0); wait(); return counter; }
int by_stream(cudaStream_t s) { LAUNCH(0); CHECK(cudaStreamSynchronize(s)); return counter; }  // expect: wrong-stream
int by_event(cudaEvent_t e) { LAUNCH(0); CHECK(cudaEventRecord(e)); CHECK(cudaEventSynchronize(e)); return counter; }
int by_copy(void* a, void* b) { LAUNCH(0); CHECK(cudaMemcpy(a, b, 4, cudaMemcpyDeviceToHost)); return counter; }
int by_unknown_callee(Queue& queue) { LAUNCH(0); queue.synchronize(); return counter; }
int shadowed() { int counter = 0; LAUNCH(0); return counter; }
int a_member(Job& job) { LAUNCH(0); return job.counter; }
int supported(cudaDeviceProp& prop) { LAUNCH(0); if (prop.concurrentManagedAccess) return counter; return 0; }
int waits_if_unsupported(cudaDeviceProp& prop) { LAUNCH(0); if (!prop.concurrentManagedAccess) wait(); return counter; }
__global__ void on_device() { child<<<1, 1>>>(); ++counter; }

int by_attribute() {
  int concurrent;
  CHECK(cudaDeviceGetAttribute(&concurrent, cudaDevAttrConcurrentManagedAccess, 0));
  LAUNCH(0);
  return concurrent ? counter : 0;
}
