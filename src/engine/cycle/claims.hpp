// Claims: a job that has preempted runs keeps their GPUs for itself while they exit.
#pragma once

#include "engine/state/state.hpp"

namespace allot::engine {

/// Starts the claims whose GPUs have come free, the oldest first, and drops those that can no longer be met.
void settle_claims(State& state, Decisions& decisions);

/// Ends the claims that cannot be met beside a run which has come, or which stays after all.
void drop_claims_beside(State& state, const LiveRun& run);

/// By when the stopping runs that stand in a claim's way must have exited.
Time due_time(const State& state, const LiveRun& claim);

}  // namespace allot::engine
