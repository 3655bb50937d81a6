mkdir .sdist && cp csrc/*.cpp .sdist && $CXX -c .sdist/a.cpp
