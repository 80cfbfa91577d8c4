// The message with which something is refused.
#pragma once

#include <string>

#include "model/errors.hpp"

namespace allot {

/// The message with which `attempt` is refused, or "accepted".
template <typename Attempt>
std::string refusal_of(const Attempt& attempt) {
  try {
    static_cast<void>(attempt());
    return "accepted";
  } catch (const BadInput& mistake) {
    return mistake.what();
  }
}

}  // namespace allot
