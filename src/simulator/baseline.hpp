// The schedulers that allot is compared with.
#pragma once

#include <memory>

#include "simulator/strategy.hpp"

namespace allot {

/// A scheduler to compare with. It never preempts, and the head of each queue blocks the rest. It respects
/// shapes, data labels, limits, outages in force and dependencies, and knows nothing else of the policy.
std::unique_ptr<Strategy> make_baseline(StrategyKind kind, Policy policy, const Cluster& cluster, Time start);

}  // namespace allot
