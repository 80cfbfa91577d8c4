#include "engine/placement/placement.hpp"

#include <algorithm>
#include <iterator>

#include "engine/placement/gang.hpp"
#include "engine/placement/packing.hpp"
#include "engine/placement/topology.hpp"

namespace allot::engine {

std::vector<NodeIndex> nodes_of_use(const Shape& shape, Nodes nodes, const Space& space) {
  const Resources least = shape.least();
  std::vector<NodeIndex> useful;
  std::ranges::copy_if(nodes, std::back_inserter(useful), [&](NodeIndex node) { return space[node].fits(least); });
  return useful;
}

bool fits(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  return shape.within ? fits_within(layout, shape, nodes, space) : Packer{layout, shape, space}.fits(nodes);
}

std::optional<Placement> place(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  std::optional<Placement> placement = shape.is_on_one_node() || !layout.has_domains()
                                           ? Packer{layout, shape, space}.pack(nodes)
                                           : pack_together(layout, shape, nodes_of_use(shape, nodes, space), space);
  if (placement) std::ranges::sort(*placement, {}, &Slice::node);
  return placement;
}

std::vector<NodeNeed> next_needs(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  if (shape.spread == Spread::gang) return gang_needs(layout, shape, nodes, space);
  const bool is_even = shape.spread == Spread::equal_parts;
  const Gpus missing = is_even ? Gpus{} : shape.total.gpus - Packer{layout, shape, space}.capacity(nodes).usable;
  std::vector<NodeNeed> needs;
  needs.reserve(nodes.size());
  for (const NodeIndex node : nodes) {
    const Resources& capacity = layout[node].capacity;
    Resources need = is_even ? shape.part() : shape.part(std::min(missing, capacity.gpus));
    if (need.fits_in(capacity) && !space[node].fits(need)) needs.push_back({node, std::move(need)});
  }
  return needs;
}

}  // namespace allot::engine
