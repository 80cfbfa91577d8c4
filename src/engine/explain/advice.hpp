// What a user could change to start sooner.
#pragma once

#include <vector>

#include "engine/state/state.hpp"
#include "model/reason.hpp"

namespace allot::engine {

/// The changes to a waiting job's request that would let it start now, or make it express.
std::vector<Advice> advise(const State& state, const Entry& entry, const Reason& reason);

}  // namespace allot::engine
