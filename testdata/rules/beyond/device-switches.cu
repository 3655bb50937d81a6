#define CHECK(call) do { if ((call) != cudaSuccess) exit(1); } while (0)
#define TRY(call) do { cudaError_t e = (call); if (e != cudaSuccess) return e; } while (0)

void throws(int device, bool bad) {
  int saved;
  CHECK(cudaGetDevice(&saved));
  CHECK(cudaSetDevice(device));
  if (bad) throw Error();  // expect: device-not-restored
  CHECK(cudaSetDevice(saved));
}

cudaError_t returns_in_macro(int device) {
  int saved;
  TRY(cudaGetDevice(&saved));
  TRY(cudaSetDevice(device));
  TRY(cudaDeviceSynchronize());  // expect: device-not-restored
  TRY(cudaSetDevice(saved));
  return cudaSuccess;
}

int leaves_a_loop(int n) {
  int saved;
  CHECK(cudaGetDevice(&saved));
  for (int i = 0; i < n; ++i) {
    CHECK(cudaSetDevice(i));
    if (suits(i)) return i;  // expect: device-not-restored
  }
  CHECK(cudaSetDevice(saved));
  return -1;
}

void only_when_different(int device) {
  int saved;
  CHECK(cudaGetDevice(&saved));
  if (saved != device) CHECK(cudaSetDevice(device));
  work();
  if (device != saved) CHECK(cudaSetDevice(saved));
}

void restores_when_different(int device) {
  int saved;
  CHECK(cudaGetDevice(&saved));
  CHECK(cudaSetDevice(device));
  if (saved != device) CHECK(cudaSetDevice(saved));
}

void by_sentinel(int device) {
  int saved = -1;
  if (device >= 0) { CHECK(cudaGetDevice(&saved)); CHECK(cudaSetDevice(device)); }
  if (saved != -1) CHECK(cudaSetDevice(saved));
}

void by_guard(int device, bool done) {
  int saved;
  CHECK(cudaGetDevice(&saved));
  auto guard = finally([&] { CHECK(cudaSetDevice(saved)); });
  CHECK(cudaSetDevice(device));
  if (done) return;
  work();
}

void before_the_switch(int device, bool done) {
  int saved;
  CHECK(cudaGetDevice(&saved));
  if (done) return;
  CHECK(cudaSetDevice(device));
  if (!work()) abort();
  CHECK(cudaSetDevice(saved));
}

int switches_for_good(int device) {
  int saved;
  CHECK(cudaGetDevice(&saved));
  CHECK(cudaSetDevice(device));
  return saved;
}
