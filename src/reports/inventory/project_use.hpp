// What projects have used of their stated needs.
#pragma once

#include <vector>

#include "reports/inventory/inventory.hpp"

namespace allot {

struct ProjectUse {
  std::vector<NeedUse> by_need;
  std::vector<UnstatedUse> unstated;  ///< Largest first.
};

/// A run's time until `now` counts for the needs of its project and team that its nodes suit and whose dates hold it.
/// Of several, each gets its hours in turn, and the last also the rest.
ProjectUse use_of(const std::vector<Need>& needs, const History& history, Time now);

}  // namespace allot
