// The scheduling cycle. One decision settles the claims (claims.hpp), stops the runs whose time is up (expiry.hpp), and
// gives each waiting job its turn (pass.hpp).
#pragma once

#include "engine/state/state.hpp"

namespace allot::engine {

/// Everything that the policy does at one instant.
Decisions decide(State& state, Time now);

/// Releases a run's GPUs, and puts its job back in the queue or forgets it.
Aftermath end_run(State& state, RunId run, Exit exit);

}  // namespace allot::engine
