// Stops runs for a cause other than a waiting job.
#pragma once

#include "engine/state/state.hpp"

namespace allot::engine {

/// The stops that are for no job: time limits, idle GPUs, budgets, reservations, outages and limits that fell.
void end_expired_runs(State& state, Decisions& decisions);

/// The first time at which `end_expired_runs` will have something to do, or a run gets old enough to be stopped.
Time next_expiry(const State& state);

}  // namespace allot::engine
