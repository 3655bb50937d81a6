#include "convert.h"
__global__ void widen(float* values);
template <int Bits> static void to_float(float* values) { widen<<<1, Bits>>>(values); }
convert_t converter_for(int type) {
  switch (type) {
    case 0: return to_float<4>;
    default: return nullptr;
  }
}
