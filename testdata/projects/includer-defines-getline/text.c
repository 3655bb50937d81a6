#include "pool.h"
static int getline(char *line) { return *line; }
int first(char *line) { return getline(line); }
