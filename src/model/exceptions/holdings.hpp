// What a policy gives a team, and how much of that it has not passed on to the teams below.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/cluster.hpp"
#include "model/policy.hpp"

namespace allot {

std::vector<PoolSize> pool_sizes(const Cluster& cluster);
/// It has no GPUs if it is not among them.
PoolSize pool_named(std::span<const PoolSize> pools, const std::string& name);

/// Its guarantee beyond its children's. For `whole_cluster`, the GPUs that nobody is guaranteed.
Gpus spare_guarantee(const Policy& policy, std::string_view team, const PoolSize& pool, Time time);

/// The most GPUs that its jobs may hold at the tier, perhaps `no_limit`. Nothing if it has not been granted the tier.
std::optional<Gpus> tier_bound(const Policy& policy, std::string_view team, std::string_view tier);

/// The budget's period that holds `time` or, of a grant, the dates.
Span period_of(const Budget& budget, Time time, const Zone& zone);

/// With its top-ups, for the period that holds `time`. The team must have a budget.
GpuTime budget_at(const Policy& policy, const Team& team, Time time);

/// That, beyond what the budgets of the teams below come to in the same period.
GpuTime spare_budget(const Policy& policy, const Team& team, Time time);

}  // namespace allot
