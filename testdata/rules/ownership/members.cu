// A field is released by a base class, a method, a friend, or the object that it moves to.
#include <cuda_runtime.h>
#include <cstdlib>
#include <initializer_list>
#include <utility>

#define MUST(call) do { if ((call) != 0) std::abort(); } while (0)

class Storage {
 public:
  virtual ~Storage() { MUST(cudaFree(data_)); }

 protected:
  void* data_ = nullptr;
};

class Image : public Storage {
 public:
  explicit Image(size_t bytes) { MUST(cudaMalloc(&data_, bytes)); }
  ~Image() override {}
};

class Volume : public Storage {
 public:
  explicit Volume(size_t bytes) {
    MUST(cudaMalloc(&data_, bytes));
    MUST(cudaMalloc(&mask_, bytes));  // expect: member-not-freed
  }
  ~Volume() override {}

 private:
  void* mask_ = nullptr;
};

class Buffer {
 public:
  explicit Buffer(size_t bytes) { MUST(cudaMalloc(&data_, bytes)); }
  Buffer(Buffer&& other) : data_(std::exchange(other.data_, nullptr)) {}
  Buffer& operator=(Buffer&& other) {
    if (this == &other) return *this;
    MUST(cudaFree(data_));
    data_ = other.data_;
    other.data_ = nullptr;
    return *this;
  }
  ~Buffer() { clear(); }
  void clear() {
    MUST(cudaFree(data_));
    data_ = nullptr;
  }
  void resize(size_t bytes) {
    clear();
    MUST(cudaMalloc(&this->data_, bytes));
  }
  void* detach() {
    void* data = data_;
    data_ = nullptr;
    return data;
  }

 private:
  void* data_ = nullptr;
};

void cleared_and_detached(size_t bytes) {
  Buffer buffer(bytes);
  buffer.clear();
  buffer.clear();
  buffer.resize(bytes);
  MUST(cudaFree(buffer.detach()));
}

class Planes {
 public:
  explicit Planes(size_t bytes) {
    MUST(cudaMalloc(&luma_, bytes));
    MUST(cudaMalloc(&chroma_, bytes));
  }
  ~Planes() {
    for (void* plane : {luma_, chroma_}) MUST(cudaFree(plane));
  }

 private:
  void* luma_;
  void* chroma_;
};

class Session {
 public:
  Session() { MUST(cudaStreamCreate(&stream_)); }
  friend void close_session(Session* session);

 private:
  cudaStream_t stream_;
};
void close_session(Session* session) { MUST(cudaStreamDestroy(session->stream_)); }

// Nothing shows that this struct owns its field.
struct View { float* data; };
void attach(View* view, size_t bytes) { MUST(cudaMalloc(&view->data, bytes)); }

class Cache {
 public:
  explicit Cache(size_t bytes) { MUST(cudaMalloc(&lines_, bytes)); }
  void drop() { MUST(cudaFree(lines_)); }
  void invalidate(size_t bytes) {
    drop();
    MUST(cudaMemset(lines_, 0, bytes));  // expect: use-after-free
  }
  void shut_down() {
    drop();
    MUST(cudaFree(lines_));  // expect: double-free
  }

 private:
  void* lines_;
};
