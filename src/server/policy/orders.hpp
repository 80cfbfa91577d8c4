// What administrators order at run time: drains, maintenance, reservations and top-ups. An order that would break a
// minimum runtime is BadInput, and the message names the earliest time that works.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/core/scheduler.hpp"
#include "server/policy/forced_stops.hpp"

namespace allot::server {

/// Throws BadInput.
const Team& team_named(const Policy& policy, const std::string& path);
/// Throws NotFound.
NodeStatus node_status(Scheduler& scheduler, const std::string& node);

/// When an order begins and ends. Without `from`, as soon as can be. Without `until` or `length`, for ever.
struct Schedule {
  std::optional<Time> from;
  std::optional<Time> until;
  std::optional<Duration> length;
};

/// Throws BadInput if it leaves no time from `now` on.
Span span_of(const Schedule& schedule, Time earliest, Time now);

/// What an order does, or on a dry run would do, to its node.
struct Closure {
  Outage outage;
  NodeStatus node;
  Stakes stakes;
};

Closure drain(Scheduler& scheduler, const std::string& node, const Consent& consent);
/// Ends the node's drain or maintenance, and if `planned_too`, takes back the maintenance that is still to come.
void resume(Scheduler& scheduler, const std::string& node, bool planned_too);

Closure plan_maintenance(Scheduler& scheduler, const std::string& node, const Schedule& schedule,
                         const Consent& consent);

/// When the reservation's nodes can be clear of other teams' charged runs, but for those with no end in sight.
Time earliest_opening(Scheduler& scheduler, const Reservation& reservation);

struct Reserved {
  Reservation reservation;  ///< With its nodes chosen and its dates set.
  Stakes stakes;
  std::vector<std::string> uncovered;  ///< The guarantees that the other nodes are too few for, in words.
};

/// Throws BadInput if it leaves a guarantee uncovered, unless it is forced or a dry run.
Reserved reserve(Scheduler& scheduler, Reservation reservation, const Schedule& schedule, const Consent& consent);
void remove_reservation(Scheduler& scheduler, const std::string& name);

void top_up(Scheduler& scheduler, const std::string& team, GpuTime amount);

}  // namespace allot::server
