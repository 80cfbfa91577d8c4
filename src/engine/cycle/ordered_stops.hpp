// The runs that outages, reservations and limits want gone, and the work that is at stake.
#pragma once

#include "engine/state/state.hpp"
#include "model/status.hpp"

namespace allot::engine {

/// A node's closing, as it bears on one run.
struct Eviction {
  Outcome cause = Outcome::drained;
  Time due;                 ///< When the run is told to stop, unless that would destroy work.
  bool is_planned = false;  ///< Then somebody counts on that time.
};

std::vector<Eviction> evictions_of(const State& state, const LiveRun& run);

/// When a run would be told to stop for a drain that began at `drained`.
Time drained_at(const State& state, const LiveRun& run, Time drained);

std::vector<WorkAtStake> work_at_stake(const State& state, Time now);

}  // namespace allot::engine
