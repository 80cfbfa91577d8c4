// When a waiting job probably starts, found by playing the future on a copy of the engine.
#pragma once

#include <map>
#include <optional>

#include "engine/state/state.hpp"
#include "model/reason.hpp"

namespace allot::engine {

/// When a waiting job will start: by when, where the contract says so, or else probably when, or nothing.
std::optional<Estimate> estimate_start(const State& state, const Entry& entry, const Reason& reason, Time now);

/// The probable starts of `estimate_start` for all the waiting jobs that have one.
std::map<JobId, Estimate> probable_starts(const State& state, Time now);

}  // namespace allot::engine
