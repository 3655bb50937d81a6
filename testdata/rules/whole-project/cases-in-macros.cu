// Macros hide the labels, so the `default` that exits is not the only way through.
#include <cuda_runtime.h>

#define SAY(level) case level: puts(#level); break
void first_hidden(int level) {
  switch (level) {
    SAY(1);
    SAY(2);
    default: exit(1);
  }
}
void later_hidden(int level) {
  switch (level) {
    case 0: abort(); break;
    SAY(1);
    default: exit(1);
  }
}
void run(int level) {
  first_hidden(level);
  later_hidden(level);
  kernel<<<1, 1>>>();  // expect: unchecked-launch
}
