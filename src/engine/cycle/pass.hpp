// One pass through the queues. walk.hpp finds the job whose turn it is, turn.hpp has what it does with that, and
// earmarks.hpp keeps GPUs for those that have to wait.
#pragma once

#include "engine/state/state.hpp"

namespace allot::engine {

/// Lets jobs start, claim or have GPUs earmarked, in every pool, until none can. If it has done enough for one decision
/// before that, it asks to be woken at once.
/// A pass that `goes_on` from one that was cut short leaves the settled pools alone, or it might never end.
void schedule_queues(State& state, Decisions& decisions, bool goes_on);

}  // namespace allot::engine
