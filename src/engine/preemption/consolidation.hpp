// Frees a whole node that small borrowing runs keep passing on to each other, by earmarking it as they end.
#pragma once

#include <optional>

#include "engine/preemption/victims.hpp"

namespace allot::engine {

/// Small runs that end one by one are each followed by another, so their node never ripens as a whole, and teams with
/// small jobs keep it however far ahead they are. Only an earmark can end that.
///
/// The last node that an earmark waits for need not be kept: it is full, and safe until the job's turn. So this returns
/// the allocation with such a split node in its place, if there is one. The job still starts on whatever is ready
/// first, and the next earmark goes on where this one left off.
std::optional<Allocation> with_a_split_node(const State& state, const Candidate& job, Nodes allowed, const Space& space,
                                            Allocation allocation);

}  // namespace allot::engine
