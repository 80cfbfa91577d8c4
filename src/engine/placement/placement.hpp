// Picks the nodes for a job, given what is free on each.
#pragma once

#include <optional>
#include <vector>

#include "engine/placement/shape.hpp"

namespace allot::engine {

/// What must be free on a node.
struct NodeNeed {
  NodeIndex node{};
  Resources resources;

  friend bool operator==(const NodeNeed&, const NodeNeed&) = default;
};

/// Leaves out nodes that cannot take any part of it.
std::vector<NodeIndex> nodes_of_use(const Shape& shape, Nodes nodes, const Space& space);

bool fits(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space);

/// The fullest nodes that will do, in the fewest domains. Ties go to the earlier of `nodes`.
/// It does not gather minimum runtimes that end together: a full pool leaves no choice, and on Venus that added delay.
std::optional<Placement> place(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space);

/// For a job that does not fit: each node that could bring it a step closer, with what must be free there.
/// It takes no notice of domains.
std::vector<NodeNeed> next_needs(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space);

}  // namespace allot::engine
