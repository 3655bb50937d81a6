namespace mem {
struct Pool { void* take(size_t bytes); void release(void* block); void reset(void* block); };
}
struct Lock { void release(void* block); };

void twice(mem::Pool& pool, void* block) {
  pool.release(block);
  pool.release(block); // expect: double-free
}

void mem::Pool::reset(void* block) {
  release(block);
  release(block); // expect: double-free
}

void namesake(mem::Pool& pool, Lock& lock, void* block) {
  lock.release(block);
  pool.release(block);
}

// CUDA has a kind of this name too, which `cudaFree` frees.
void past_the_pool(mem::Pool& pool) {
  void* block = pool.take(8);
  (void)cudaFree(block); // expect: mismatched-free
}

void staged() {
  void* block = staging::take(8);
  (void)cudaFreeHost(block);
  void* lost = staging::take(8); // expect: missing-free
}

namespace engine {
enum class Status;
Status start();
}
namespace web {
enum class Status;
Status fetch();
}
engine::Status stop();
struct Queue { int flush(); };
struct Log { int flush(); };

void run(Queue& queue, Log& log) {
  engine::start(); // expect: unchecked-call
  stop(); // expect: unchecked-call
  web::fetch();
  queue.flush(); // expect: unchecked-call
  log.flush();
}

struct Owner {
  void* block;
  ~Owner() {
    tests::verify(cudaSetDevice(0));
    gpu::verify(cudaFree(block)); // expect: throwing-cleanup
  }
};
