#include "cutlass/gemm.h"
#define CUTLASS_CHECK(call) do { cutlass::Status status = call; if (status != cutlass::Status::kSuccess) abort(); } while (0)
using Product = cutlass::gemm::device::Gemm<float>;

void faulty(int size) {
  Product product;
  Product::get_workspace_size(size);
  product.initialize(size);  // expect: unchecked-call
}

void only_the_operator() {
  Product product;
  product();  // expect: unchecked-call
}

void correct(int size) {
  Product product;
  CUTLASS_CHECK(product.initialize(size));
  CUTLASS_CHECK(product());
}

void of_other_types(cutlass::Reference reference, Table table) {
  reference();
  reference.run();
  table.run();
}
