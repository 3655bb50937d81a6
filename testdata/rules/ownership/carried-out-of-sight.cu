// A resource travels in a struct, a container, an optional or a macro's value.
#include <optional>
#include <vector>
#include <rmm/rmm.h>
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)
#define NEW_STREAM() ([]() -> cudaStream_t { cudaStream_t made; MUST(cudaStreamCreate(&made)); return made; })();

void from_a_macro() {
  auto stream = NEW_STREAM();
  MUST(cudaStreamDestroy(stream));
}

struct Ticket { cudaEvent_t done; };
void issue(Ticket& ticket) { MUST(cudaEventCreate(&ticket.done)); }
void redeem(std::vector<Ticket>& tickets) { for (auto& ticket : tickets) MUST(cudaEventDestroy(ticket.done)); }

void in_structs(int count) {
  std::vector<Ticket> tickets;
  for (int i = 0; i < count; ++i) {
    Ticket ticket;
    issue(ticket);
    tickets.push_back(ticket);
  }
  redeem(tickets);
}

void through_a_list(float** kept, int count) {
  std::vector<float*> rows(count);
  for (int i = 0; i < count; ++i) MUST(cudaMalloc(&rows[i], 64));
  for (int j = 0; j < count; ++j) kept[j] = &rows[j][0];
}

void left_in_a_list(int count) {
  std::vector<float*> rows(count);
  for (int i = 0; i < count; ++i) MUST(cudaMalloc(&rows[i], 64));  // expect: missing-free
}

std::optional<float*> maybe(size_t bytes) {
  float* cells = nullptr;
  MUST(cudaMalloc(&cells, bytes));
  return cells;
}

float* unwrapped() {
  auto cells = maybe(64);
  if (!cells) return nullptr;
  return *cells;
}

void from_a_pool(void** out, size_t bytes) { RMM_ALLOC(out, bytes, 0); }
