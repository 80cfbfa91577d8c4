// An engine with some of today's runs and no job that waits, to ask what an order would do to them.
#pragma once

#include <string>
#include <vector>

#include "server/core/scheduler.hpp"

namespace allot::server {

/// The policy must have the orders and the exceptions in it.
Engine engine_of_runs(Scheduler& scheduler, std::vector<const Run*> runs, Policy policy, Cluster cluster);

/// An order that closes these nodes bears on no others.
std::vector<const Run*> runs_on(const Engine& engine, const std::vector<std::string>& nodes);

}  // namespace allot::server
