// Where something was written. The line counts from 1, and is 0 for the whole file.
#pragma once

#include <string>
#include <string_view>

namespace allot {

struct Place {
  std::string_view file;
  int line = 0;
};

/// "policy.yaml:14: " and the message.
std::string message_at(const Place& place, std::string_view message);

/// Throws that as BadInput.
[[noreturn]] void refuse_at(const Place& place, std::string_view problem);

}  // namespace allot
