void greet() {
  printf("no CUDA in sight"); // expect: forbidden-call
  puts("printf(in a string)");
}
