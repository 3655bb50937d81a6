#include <curand.h>

void finish(curandGenerator_t generator, float* values) {
  curandGenerateUniform(generator, values, 4);  // expect: unchecked-call
  curandDestroyGenerator(generator);  // expect: unchecked-cleanup
}
