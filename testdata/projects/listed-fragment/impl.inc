void drop(void *block) { cudaFree(block); }
