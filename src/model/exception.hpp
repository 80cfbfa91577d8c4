// An exception to the policy: more than it gives a team, for a time. Users ask for one with `allot request`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/calendar.hpp"
#include "model/names.hpp"
#include "model/resources.hpp"

namespace allot {

/// What a team may ask more of.
enum class Extra : std::uint8_t { guarantee, limit, budget, tier, reservation };

template <>
inline constexpr auto names<Extra> =
    std::to_array<std::string_view>({"guarantee", "limit", "budget", "tier", "reservation"});

/// As the source of an exception, the cluster itself, which lies above every team.
inline constexpr std::string_view whole_cluster = "/";

struct Exception {
  std::int64_t request = 0;  ///< The one that asked for it.
  Extra kind = Extra::guarantee;
  std::string team;
  std::string from;  ///< The team that gives it up or, if that is an ancestor, that had it to spare.
  std::string pool;
  Gpus gpus;
  GpuTime gpu_time{};
  std::string tier;
  std::vector<std::string> nodes;  ///< Of a reservation.
  Span when;

  friend bool operator==(const Exception&, const Exception&) = default;
};

}  // namespace allot
