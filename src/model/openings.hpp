// The nodes that a reservation has at a given time, for the engine, bills and reports alike.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "model/policy.hpp"

namespace allot {

/// One stretch of a reservation's window.
struct Opening {
  Span span;
  std::vector<std::string> nodes;
};

/// The one that is open now, or else the next, for one of the policy's reservations. If that names GPUs, it gets other
/// nodes in place of those that are known to be out at some time from now to its end.
std::optional<Opening> opening_at(Time now, const Reservation& reservation, const Policy& policy,
                                  std::span<const Node> nodes, std::span<const Outage> outages);

/// When one of them next begins or ends.
Time next_change(std::span<const Outage> outages, Time after);

}  // namespace allot
