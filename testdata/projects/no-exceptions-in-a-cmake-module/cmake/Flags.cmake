add_compile_options(
  -Wall
  -fno-exceptions)
