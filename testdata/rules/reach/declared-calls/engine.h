typedef int engine_status;
engine_status engine_start(int device);
engine_status* engine_history(int device);
struct Engine { engine_status step(); void stop(); };
gpuError gpu_reset(void* p);
struct Driver;
