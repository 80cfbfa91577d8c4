#pragma once

#include "engine/state.hpp"

namespace allot::engine {

/// The stops that are for no job: time limits, idle GPUs, budgets, reservations, outages and limits that fell.
void end_expired_runs(State& state, Decisions& decisions);

/// The first time at which `end_expired_runs` will have something to do, or a run gets old enough to be stopped.
Time next_expiry(const State& state);

/// When a run would be told to stop for a drain that began at `drained`.
Time drained_at(const State& state, const LiveRun& run, Time drained);

}  // namespace allot::engine
