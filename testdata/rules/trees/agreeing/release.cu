// No include leads to the macro, but the project has only one definition of it.
void release(void* p) { GPU_CALL(cudaFree(p)); }  // expect: unchecked-cleanup
