#define GPU_CALL(call) do { if (call) abort(); } while (0)
