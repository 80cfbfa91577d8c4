// Picks the nodes for a job, given what is free on each.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/placement/shape.hpp"
#include "model/run.hpp"

namespace allot::engine {

/// What a job could have of each node.
using Space = Table<NodeIndex, Resources>;
using Nodes = std::span<const NodeIndex>;

struct Slice {
  NodeIndex node{};
  Resources resources;
  std::vector<int> members;  ///< As in a `Part`, if its shape is a gang's.
};

/// What must be free on a node.
struct NodeNeed {
  NodeIndex node{};
  Resources resources;

  friend bool operator==(const NodeNeed&, const NodeNeed&) = default;
};

/// In the order of the nodes.
using Placement = std::vector<Slice>;

Space empty_space(const Layout& layout);

/// A placement by the names of the nodes, as runs are stored.
std::vector<Part> parts_of(const Layout& layout, const Placement& placement);

/// Leaves out nodes that cannot take any part of it.
std::vector<NodeIndex> nodes_of_use(const Shape& shape, Nodes nodes, const Space& space);

bool fits(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space);

/// The fullest nodes that will do, in the fewest racks. Ties go to the first node.
/// It does not gather minimum runtimes that end together: a full pool leaves no choice, and on Venus that added delay.
std::optional<Placement> place(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space);

/// For a job that does not fit: each node that could bring it a step closer, with what must be free there.
std::vector<NodeNeed> next_needs(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space);

}  // namespace allot::engine
