#pragma once
#include <sstream>
namespace logging {
class Line {
 public:
  Line(const char* file, int line);
  ~Line() noexcept(false);
  std::ostream& stream();
};
}
#define GIVE_UP ::logging::Line(__FILE__, __LINE__).stream()
