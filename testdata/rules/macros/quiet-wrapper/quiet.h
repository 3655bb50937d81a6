// Nothing here is about the GPU, and yet the macro drops a status.
extern int muted;
#define QUIETLY(call) do { ++muted; (call); --muted; } while (0)
