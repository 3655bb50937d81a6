flags="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wformat=2 -Wformat-signedness -Werror"
$CC -std=c99 $flags -Wdeclaration-after-statement -Wc++-compat -c a.c &&
  $CXX -std=c++11 $flags -Wold-style-cast -Wuseless-cast -Wzero-as-null-pointer-constant -c b.cpp
