// The two kinds of error: the user's, and a broken invariant.
#pragma once

#include <source_location>
#include <stdexcept>

namespace allot {

/// A mistake that the user can fix. The message says what was wrong, where, and what to do; the exit status is 2.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_broken_invariant(const char* claim, const std::source_location& where);

/// An assertion that stays in release builds: a scheduler with wrong books must not go on deciding.
inline void ensure(bool holds, const char* claim, const std::source_location& where = std::source_location::current()) {
  if (!holds) throw_broken_invariant(claim, where);
}

}  // namespace allot
