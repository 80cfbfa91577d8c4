#include "model/errors.hpp"

#include <fmt/core.h>

namespace allot {

void throw_broken_invariant(const char* claim, const std::source_location& where) {
  throw std::logic_error{fmt::format("bug in allot: expected that {} ({}:{})", claim, where.file_name(), where.line())};
}

}  // namespace allot
