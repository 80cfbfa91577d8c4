// The teams' counters for Prometheus.
#pragma once

#include "server/core/scheduler.hpp"
#include "server/metrics/exposition.hpp"

namespace allot::server {

/// Adds the runs and the GPU time of each team. None is ever less than it was, whatever restarts or is pruned.
void add_team_counters(Exposition& page, Scheduler& scheduler);

}  // namespace allot::server
