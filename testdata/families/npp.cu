#include <npp.h>

void finish(Npp8u* image, NppiSize size, NppStreamContext context) {
  nppiSet_8u_C1R_Ctx(0, image, 64, size, context);  // expect: unchecked-call
}
