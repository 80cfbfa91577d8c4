// Which random worlds the tests visit.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace allot::properties {

inline constexpr std::size_t enough_for_every_check = 50;

inline std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : std::stoull(value);
}

/// ALLOT_FIRST_SEED and ALLOT_SEEDS choose other worlds, or more. With one world, a breach comes with a description.
inline std::vector<std::uint64_t> seeds(std::uint64_t count) {
  std::vector<std::uint64_t> all(setting("ALLOT_SEEDS", count));
  std::iota(all.begin(), all.end(), setting("ALLOT_FIRST_SEED", 1));
  return all;
}

}  // namespace allot::properties
