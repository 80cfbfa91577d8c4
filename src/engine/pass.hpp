#pragma once

#include "engine/state.hpp"

namespace allot::engine {

/// Gives each job in line its turn, in every pool: it starts, claims, holds or waits.
void serve_the_line(State& state, Decisions& decisions);

}  // namespace allot::engine
