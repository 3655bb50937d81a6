// A macro that spells a field is that field.
#include <cuda_runtime.h>
#include <cstdlib>
#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

#define FIELD(name) m_##name
#define TRAILING(name) name##_
#define OWN(name) this->name
#define EDGES m_edges

class Histogram {
  float *m_bins, *m_edges, *sums_, *counts, *m_lost;

 public:
  Histogram() {
    MUST(cudaMalloc(&m_bins, 64));
    MUST(cudaMalloc(&m_edges, 64));
    MUST(cudaMalloc(&sums_, 64));
    MUST(cudaMalloc(&counts, 64));
    MUST(cudaMalloc(&FIELD(lost), 64));  // expect: member-not-freed
  }
  ~Histogram() {
    MUST(cudaFree(FIELD(bins)));
    MUST(cudaFree(EDGES));
    MUST(cudaFree(TRAILING(sums)));
    MUST(cudaFree(OWN(counts)));
  }
};

class Tally {
  float *m_bins, *m_edges;

 public:
  Tally() {
    MUST(cudaMalloc(&m_bins, 64));
    MUST(cudaMalloc(&EDGES, 64));
  }
  void close() { MUST(cudaFree(FIELD(bins))); }
  ~Tally() {
    MUST(cudaFree(EDGES));
    MUST(cudaFree(m_edges));  // expect: double-free
  }
};
