// Each team's fair share of GPU time, against which reports measure what it got.
#pragma once

#include <map>
#include <string>

#include "model/cluster.hpp"
#include "model/policy.hpp"
#include "reports/level.hpp"

namespace allot {

/// Each team's part of the cluster at the time, in GPUs: its guarantee and its share of what its siblings' guarantees
/// leave, up to its limit.
std::map<std::string, double> fair_share_gpus(const Policy& policy, const Cluster& cluster, Time time);

/// Each leaf team's fair share of GPU time: hour by hour, its part of the cluster, or what its jobs wanted, running or
/// not, if that is less.
std::map<std::string, GpuTime> fair_share_by_team(const std::map<std::string, Level>& wanted, const Span& span,
                                                  const Policy& policy, const Cluster& cluster);

}  // namespace allot
