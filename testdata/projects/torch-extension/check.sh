$CXX -Iinclude -I$OUTSIDE -c op.cpp stable.cpp
