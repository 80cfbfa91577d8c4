// How a gang's members lie on nodes. A seat is room for one member.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/placement/placement.hpp"

namespace allot::engine {

/// For members of one kind alone, and no more than there are.
int seats_for(const Shape& shape, const MemberGroup& group, NodeIndex node, const Resources& free);

/// Each kind in turn takes the fullest nodes that leave room for the rest. That is exact for one kind. For several it
/// is bin packing, so the search gives up after a fixed number of wrong turns.
std::optional<Placement> seat_gang(const Shape& shape, Nodes nodes, const Space& space);

/// Whether `seat_gang` finds a placement.
bool gang_fits(const Shape& shape, Nodes nodes, const Space& space);

/// For a gang that does not fit: what must be free on each node for one more of the members that lack a seat.
std::vector<NodeNeed> gang_needs(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space);

}  // namespace allot::engine
