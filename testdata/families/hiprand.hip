#include <hiprand/hiprand.h>

void finish(hiprandGenerator_t generator, float* values) {
  hiprandGenerateUniform(generator, values, 4);  // expect: unchecked-call
  hiprandDestroyGenerator(generator);  // expect: unchecked-cleanup
}
