// Chooses the runs to preempt for a job, from those that were drawn.
#pragma once

#include <optional>
#include <vector>

#include "engine/preemption/harm.hpp"

namespace allot::engine {

/// With all that the runs hold added.
Space without(const std::vector<Victim>& victims, Space space);

/// Cheap victims that make the job fit on `nodes`, none of whom could be spared. Where it does no more harm, the job
/// lies in the fewest domains.
std::optional<Allocation> choose_victims(const State& state, const Candidate& job, const Shape& shape, Nodes nodes,
                                         const WhatIf& what_if, const std::vector<Victim>& stoppable, Time horizon);

}  // namespace allot::engine
