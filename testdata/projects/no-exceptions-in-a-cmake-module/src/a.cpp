#include "check.h"
void fill(int *cell) { cudaMemset(cell, 0, 4); }  // safe: LOG(
