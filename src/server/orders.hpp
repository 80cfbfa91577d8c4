#pragma once

#include <optional>
#include <string>

#include "server/scheduler.hpp"

// What administrators order at run time. None of it breaks a minimum runtime: an order that would is BadInput, and the
// message names the earliest time that works.

namespace allot::server {

/// Throws BadInput.
const Team& team_named(const Policy& policy, const std::string& path);
/// Throws NotFound.
NodeStatus node_status(Scheduler& scheduler, const std::string& node);

void drain(Scheduler& scheduler, const std::string& node);
/// Ends the node's drain or maintenance, and if `planned_too`, takes back the maintenance that is still to come.
void resume(Scheduler& scheduler, const std::string& node, bool planned_too);

/// Without `from`, as soon as can be. Without `until` or `length`, for ever.
struct Schedule {
  std::optional<Time> from;
  std::optional<Time> until;
  std::optional<Duration> length;
};

Outage plan_maintenance(Scheduler& scheduler, const std::string& node, const Schedule& schedule);

/// Returns it with its nodes chosen and its dates set.
Reservation reserve(Scheduler& scheduler, Reservation reservation, const Schedule& schedule);
void remove_reservation(Scheduler& scheduler, const std::string& name);

void top_up(Scheduler& scheduler, const std::string& team, GpuTime amount);

}  // namespace allot::server
