include(cmake/Flags.cmake)
add_library(a src/a.cpp)
