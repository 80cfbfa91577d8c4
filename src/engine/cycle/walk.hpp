// Goes down the team tree in the order of the queue, to the first job that can do anything but wait.
#pragma once

#include <functional>
#include <optional>

#include "engine/cycle/turn.hpp"

namespace allot::engine {

/// Which jobs get a turn. It must say the same of a job that is ahead in the same class.
using Turns = std::function<bool(const Candidate&)>;

/// It changes nothing but caches. All jobs get a turn if `turns` is empty.
std::optional<Turn> first_turn(const State& state, PoolIndex pool, const Turns& turns);

}  // namespace allot::engine
