// Either definition may be meant.
void release(void* p) { GPU_CALL(cudaFree(p)); }
