// The teams and the nodes as they stand, for readers.
#pragma once

#include <vector>

#include "engine/state/state.hpp"
#include "model/status.hpp"

namespace allot::engine {

std::vector<TeamStatus> team_statuses(const State& state, Time now);
std::vector<NodeStatus> node_statuses(const State& state, Time now);

}  // namespace allot::engine
