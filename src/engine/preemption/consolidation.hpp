// Frees a whole node that small borrowing runs keep passing on to each other, by earmarking it as they end.
#pragma once

#include <optional>

#include "engine/preemption/draw.hpp"
#include "engine/preemption/harm.hpp"

namespace allot::engine {

/// Small runs that end one by one are each followed by another, so their node never ripens as a whole, and teams with
/// small jobs keep it however far ahead they are. Only an earmark can end that.
///
/// The last node that an earmark waits for need not be kept: it is full, and safe until the job's turn. So this returns
/// the allocation with such a split node in its place, if there is one. The job still starts on whatever is ready
/// first, and the next earmark goes on where this one left off.
std::optional<Allocation> with_a_split_node(const State& state, const Candidate& job, const Draw& draw,
                                            const Space& space, Allocation allocation);

/// Whether one of its nodes is filled by a run that it has yet to preempt by its share.
bool has_a_node_to_swap(const State& state, const Allocation& allocation);

}  // namespace allot::engine
