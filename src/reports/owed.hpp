#pragma once

#include <map>
#include <string>

#include "model/cluster.hpp"
#include "model/history.hpp"
#include "model/policy.hpp"

namespace allot {

/// What each leaf team was owed: hour by hour, its part of the cluster, or what its jobs asked for if that is less.
/// A team's part is its guarantee and its share of what its siblings' guarantees leave, up to its limit.
std::map<std::string, GpuTime> owed_by_team(const History& history, const Policy& policy, const Cluster& cluster);

}  // namespace allot
