// One pass through the queues.
#pragma once

#include "engine/state/state.hpp"

namespace allot::engine {

/// Gives each job in the queue its turn, in every pool: it starts, claims, gets an earmark or waits.
void schedule_queues(State& state, Decisions& decisions);

}  // namespace allot::engine
