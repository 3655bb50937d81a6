mkdir .box && cp a.cc impl.inc .box && cd .box && $CXX -c a.cc
