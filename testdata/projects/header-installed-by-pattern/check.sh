mkdir .prefix && cp include/*.cuh .prefix && echo '#include <pool.cuh>' | $CXX -I.prefix -xc++ -fsyntax-only -
