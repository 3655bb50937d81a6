#define CHECK(call) do { if ((call) != cudaSuccess) { (void)cudaGetLastError(); throw Error(); } } while (0)
static void check(cudaError_t e) { CHECK(e); }
static void release(void* p) { CHECK(cudaFree(p)); }
static void release_quietly(void* p) { try { CHECK(cudaFree(p)); } catch (...) {} }

struct Direct { ~Direct() { CHECK(cudaFree(p)); } void* p; };  // expect: throwing-cleanup
struct ByHelper { ~ByHelper() { check(cudaFree(p)); } void* p; };  // expect: throwing-cleanup
struct Virtual : Base { virtual ~Virtual() override { if (p) CHECK(cudaFree(p)); } void* p; };  // expect: throwing-cleanup
template <class T> Outside<T>::~Outside() { CHECK(cudaFree(p)); }  // expect: throwing-cleanup
void promises(void* p) noexcept { CHECK(cudaFree(p)); }  // expect: throwing-cleanup
void promises_true(void* p) noexcept(true) { CHECK(cudaFree(p)); }  // expect: throwing-cleanup
void promises_of_old(void* p) throw() { CHECK(cudaFree(p)); }  // expect: throwing-cleanup
auto lambda = [](void* p) noexcept { CHECK(cudaFree(p)); };  // expect: throwing-cleanup
struct InHandler { ~InHandler() { try { work(); } catch (...) { CHECK(cudaFree(p)); } } void* p; };  // expect: throwing-cleanup
struct Rethrows { ~Rethrows() { try { CHECK(cudaFree(p)); } catch (...) { throw; } } void* p; };  // expect: throwing-cleanup
struct ThroughCall { ~ThroughCall() { release(p); } void* p; };  // expect: throwing-cleanup
struct ThroughMethod {
  void reset() { CHECK(cudaFree(p)); }
  ~ThroughMethod() { reset(); }  // expect: throwing-cleanup
  void* p;
};

struct Deleter { void operator()(void* p) const { CHECK(cudaFree(p)); } };  // expect: throwing-cleanup
using Owned = std::unique_ptr<void, Deleter>;
std::shared_ptr<void> share(void* p) {
  return std::shared_ptr<void>(p, [](void* q) { CHECK(cudaFree(q)); });  // expect: throwing-cleanup
}
void share_named(void* p) {
  auto deleter = [](void* q) { CHECK(cudaFree(q)); };  // expect: throwing-cleanup
  std::unique_ptr<void, decltype(deleter)> owner(p, deleter);
}

struct Allowed { ~Allowed() noexcept(false) { CHECK(cudaFree(p)); } void* p; };
struct Caught { ~Caught() { try { CHECK(cudaFree(p)); } catch (const std::exception&) {} } void* p; };
struct CaughtInHelper { ~CaughtInHelper() { release_quietly(p); } void* p; };
struct Deferred { ~Deferred() { pool.post([p = p] { CHECK(cudaFree(p)); }); } void* p; };
struct OtherObject { ~OtherObject() { pointer.reset(); } std::unique_ptr<int> pointer; };
struct Functor { void operator()(void* p) const { CHECK(cudaMemset(p, 0, 4)); } };
struct Constructor { Constructor() { CHECK(cudaSetDevice(0)); } };
struct Complement { int operator~() { CHECK(cudaSetDevice(0)); return 0; } };
template <class T> void depends(T* p) noexcept(is_quiet<T>) { CHECK(cudaFree(p)); }
void not_a_deleter(std::shared_ptr<Pool> pool, void* p) { pool->run(p, [](void* q) { CHECK(cudaFree(q)); }); }
void made(void* p) { auto task = std::make_shared<Task>(p, [](void* q) { CHECK(cudaFree(q)); }); }
