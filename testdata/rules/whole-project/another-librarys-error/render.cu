#include "picture.h"

void render() {
  shade<<<1, 1>>>();  // expect: unchecked-launch
  save_picture("out.png");
}
