// Gives nodes to reservations, and finds those that overlap.
#pragma once

#include <optional>
#include <vector>

#include "model/cluster.hpp"
#include "model/policy.hpp"

namespace allot {

/// An instant that lies in both windows, if there is one.
std::optional<Time> shared_instant(const Window& a, const Window& b, const Zone& zone);

/// Whether the team, or an ancestor, is cleared for one of the node's data labels, or the node has none.
bool may_use(const Policy& policy, std::string_view team, const Node& node);

/// Few nodes with few GPUs to spare: the largest, and at last the smallest that is enough. Labelled nodes, which run
/// no other jobs, come last. Ties go to the later node, since jobs are packed from the first.
std::vector<const Node*> nodes_to_reserve(std::vector<const Node*> free, Gpus wanted);

/// Chooses nodes for each reservation that asks for GPUs and has none yet: in the policy's order or, if only that fits
/// them all, in the order of their starts. It refuses nothing, which suits a cluster that has shrunk: nodes that are
/// gone are left out, and a reservation that cannot be met gets what there is.
Policy place_reservations(Policy policy, const Cluster& cluster);

}  // namespace allot
