mkdir .cache && cp csrc/ops/k.cu .cache/main.cpp && $CXX -c .cache/main.cpp
