from cuda import cudart

cudart.cudaSetDevice(0)
