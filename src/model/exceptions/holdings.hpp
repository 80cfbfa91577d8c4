// What a policy gives a team, and how much of that it has not passed on to the teams below.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/policy.hpp"

namespace allot {

/// Instants of the span that between them show every value that any guarantee or limit takes in it.
std::vector<Time> moments_in(const Policy& policy, const Span& span);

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
