// Counts in words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace allot {

/// "1 GPU", "8 GPUs".
inline std::string counted(std::int64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace allot
