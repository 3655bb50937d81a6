// This is the last error of Windows.
inline void save_picture(const char* path) {
  if (!CreateFileA(path)) printf("%lu\n", GetLastError());
}
