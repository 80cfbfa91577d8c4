// Keeps a job on several nodes together: in the fewest domains of the widest level, and then of the next.
#pragma once

#include <optional>
#include <vector>

#include "engine/placement/shape.hpp"

namespace allot::engine {

using Domains = std::vector<std::vector<NodeIndex>>;

/// The nodes of each domain of a level. Both keep the order in which they first appear.
Domains by_domain(const Layout& layout, Nodes nodes, std::size_t level);

/// In how many domains of each level it lies, the widest first. The lower is the better.
std::vector<std::size_t> spans_of(const Layout& layout, const Placement& placement);

/// For a shape that has `within`.
bool fits_within(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space);

/// In no order. It keeps to the shape's `within` and `segment`.
std::optional<Placement> pack_together(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space);

/// One of its segments, as a job of its own that needs no domain.
Shape segment_of(const Shape& shape);

}  // namespace allot::engine
