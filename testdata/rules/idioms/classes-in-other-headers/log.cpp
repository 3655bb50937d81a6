#include "log.h"
namespace logging {
Line::~Line() noexcept(false) { throw 1; }
}
