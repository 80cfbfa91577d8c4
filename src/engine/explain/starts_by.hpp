// The latest time at which a waiting job will start.
#pragma once

#include <optional>

#include "engine/state/state.hpp"

namespace allot::engine {

/// A time that the contract promises, and that nothing which the engine knows of can put off.
std::optional<Time> starts_by(const State& state, const Entry& entry);

}  // namespace allot::engine
