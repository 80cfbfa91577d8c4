// The guarantees that a new reservation would leave short.
#pragma once

#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "model/policy.hpp"

namespace allot::server {

/// The guarantees that the nodes outside reservations would be too few for once `added` is open, and that it makes
/// worse off: a sentence for each pool, about the first such time. A reservation adds to its team's guarantee, and
/// covers no part of it.
std::vector<std::string> uncovered_guarantees(const Policy& policy, const Cluster& cluster, const Reservation& added);

}  // namespace allot::server
