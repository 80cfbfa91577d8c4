// Goes down the team tree in the order of the queue, to the first job that can do anything but wait.
#pragma once

#include <optional>

#include "engine/cycle/class_walk.hpp"

namespace allot::engine {

/// It changes nothing but caches.
std::optional<Turn> first_turn(const State& state, PoolIndex pool, const Turns& turns);

}  // namespace allot::engine
