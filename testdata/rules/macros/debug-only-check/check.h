// A check that a build must ask for leaves the usual build unchecked. One that a build must turn off does not.
#include <cuda_runtime.h>
#include <cstdlib>
#define OPT_IN(call) call
#ifdef DEBUG
#undef OPT_IN
#define OPT_IN(call) { if ((call) != cudaSuccess) std::abort(); }
#endif
#ifdef NDEBUG
#define OPT_OUT(call) call
#else
#define OPT_OUT(call) { if ((call) != cudaSuccess) std::abort(); }
#endif
