// Each launch is reached through a functor, a table or a getter.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

__global__ void step();
template <class Body> void twice(Body body) { body(); body(); }
template <class Job> void run_job() { Job::go(); }

struct Functor { void operator()() { step<<<1, 1>>>(); } };
struct Job { static void go() { step<<<1, 1>>>(); } };
struct Careless { void operator()() { step<<<1, 1>>>(); } };  // expect: unchecked-launch
void checked() {
  twice(Functor{});
  MUST(cudaGetLastError());
  run_job<Job>();
  MUST(cudaGetLastError());
}
void unchecked() { twice(Careless()); }

static void narrow() { step<<<1, 1>>>(); }
static void wide() { step<<<1, 2>>>(); }
typedef void (*step_t)();
static const step_t STEPS[] = {narrow, wide};
step_t step_for(int width) { return STEPS[width]; }
void through_getter(int width) {
  step_t chosen;
  chosen = step_for(width);
  chosen();
  MUST(cudaGetLastError());
}

static void loose() { step<<<1, 3>>>(); }  // expect: unchecked-launch
step_t loose_step(bool any) { return any ? &loose : nullptr; }
void never_checks() {
  auto chosen = loose_step(true);
  chosen();
}
