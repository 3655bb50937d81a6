#define GPU_CALL(call) call
