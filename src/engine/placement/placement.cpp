#include "engine/placement/placement.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "engine/placement/gang.hpp"

namespace allot::engine {
namespace {

/// Up to so many, every set of racks is tried for a gang of unlike members.
constexpr std::size_t few_racks = 8;

class Packer {
 public:
  Packer(const Layout& layout, const Shape& shape, const Space& space)
      : layout_{layout}, shape_{shape}, space_{space} {}

  [[nodiscard]] std::optional<Placement> pack(Nodes nodes) const {
    if (shape_.spread == Spread::gang) return seat_gang(shape_, nodes, space_);
    return shape_.spread == Spread::equal_parts ? equal_parts(nodes) : whole_nodes(nodes);
  }

  /// Adds the racks with the most room until one more is enough, and then the smallest that is.
  [[nodiscard]] std::optional<Placement> pack_by_rack(Nodes nodes) const {
    const std::vector<std::vector<NodeIndex>> racks = racks_by_room(nodes);
    if (shape_.groups.size() > 1 && racks.size() <= few_racks) return pack_in_any_of(racks);
    std::vector<NodeIndex> chosen;
    for (std::size_t count = 0; count < racks.size(); ++count) {
      for (std::size_t last = racks.size(); last-- > count;) {
        std::vector<NodeIndex> tried = chosen;
        tried.insert(tried.end(), racks[last].begin(), racks[last].end());
        if (auto placement = pack(tried)) return placement;
      }
      chosen.insert(chosen.end(), racks[count].begin(), racks[count].end());
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_whole(NodeIndex node) const {
    const Gpus size = layout_[node].capacity.gpus;
    return size > Gpus{} && space_[node].gpus >= size && shape_.part(size).fits_in(space_[node]);
  }

 private:
  [[nodiscard]] auto fullest_first() const {
    return [this](NodeIndex node) { return std::pair{space_[node].gpus, node}; };
  }

  /// No one measure of room ranks the racks for unlike members.
  [[nodiscard]] std::optional<Placement> pack_in_any_of(const std::vector<std::vector<NodeIndex>>& racks) const {
    for (int count = 1; count <= std::ssize(racks); ++count) {
      for (unsigned set = 1U << racks.size(); set-- > 0;) {
        if (std::popcount(set) != count) continue;
        std::vector<NodeIndex> tried;
        for (std::size_t rack = 0; rack < racks.size(); ++rack) {
          if (((set >> rack) & 1U) != 0) tried.insert(tried.end(), racks[rack].begin(), racks[rack].end());
        }
        if (auto placement = pack(tried)) return placement;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Placement> on_one_node(Nodes nodes) const {
    const NodeIndex* best = nullptr;
    for (const NodeIndex& node : nodes) {
      if (!shape_.total.fits_in(space_[node])) continue;
      if (best == nullptr || fullest_first()(node) < fullest_first()(*best)) best = &node;
    }
    return best == nullptr ? std::nullopt : std::optional{Placement{{*best, shape_.total}}};
  }

  [[nodiscard]] std::optional<Placement> equal_parts(Nodes nodes) const {
    if (shape_.parts == 1) return on_one_node(nodes);
    const Resources part = shape_.part();
    std::vector<NodeIndex> roomy;
    for (const NodeIndex node : nodes) {
      if (part.fits_in(space_[node])) roomy.push_back(node);
    }
    if (std::ssize(roomy) < shape_.parts) return std::nullopt;
    std::ranges::partial_sort(roomy, roomy.begin() + shape_.parts, {}, fullest_first());
    Placement placement;
    for (const NodeIndex node : Nodes{roomy}.first(shape_.parts)) placement.push_back({node, part});
    return placement;
  }

  [[nodiscard]] std::optional<Placement> whole_nodes(Nodes nodes) const {
    std::vector<NodeIndex> whole;
    std::vector<NodeIndex> others;
    for (const NodeIndex node : nodes) (is_whole(node) ? whole : others).push_back(node);
    // The largest and, among those, the first node is at the back.
    std::ranges::sort(
        whole, {}, [this](NodeIndex node) { return std::pair{space_[node].gpus, -static_cast<std::int64_t>(node)}; });
    Placement placement;
    Gpus missing = shape_.total.gpus;
    for (; !whole.empty() && space_[whole.back()].gpus < missing; whole.pop_back()) {
      placement.push_back({whole.back(), shape_.part(space_[whole.back()].gpus)});
      missing -= placement.back().resources.gpus;
    }
    const Resources remainder = shape_.part(missing);
    others.insert(others.end(), whole.begin(), whole.end());
    std::erase_if(others, [&](NodeIndex node) { return !remainder.fits_in(space_[node]); });
    if (others.empty()) return std::nullopt;
    placement.push_back({std::ranges::min(others, {}, fullest_first()), remainder});
    return placement;
  }

  /// The roomiest first. Among equals the first rack comes last, where `pack_by_rack` begins its search.
  [[nodiscard]] std::vector<std::vector<NodeIndex>> racks_by_room(Nodes nodes) const {
    std::map<std::size_t, std::vector<NodeIndex>> by_rack;
    for (const NodeIndex node : nodes) by_rack[layout_[node].rack].push_back(node);
    std::vector<std::tuple<Gpus, Gpus, std::size_t>> ranked;
    ranked.reserve(by_rack.size());
    for (const auto& [rack, members] : by_rack) {
      Gpus usable;
      Gpus for_remainder;
      for (const NodeIndex node : members) {
        if (shape_.spread == Spread::equal_parts) {
          if (shape_.part().fits_in(space_[node])) usable += std::max(shape_.part().gpus, Gpus{1});
        } else if (shape_.spread == Spread::gang) {
          for (const MemberGroup& group : shape_.groups) {
            const std::int64_t seats = seats_for(shape_, group, node, space_[node]);
            usable += Gpus{seats * group.each.gpus.count()};
            for_remainder += Gpus{seats};
          }
        } else if (is_whole(node)) {
          usable += space_[node].gpus;
        } else {
          for_remainder = std::max(for_remainder, space_[node].gpus);
        }
      }
      ranked.emplace_back(usable, for_remainder, rack);
    }
    std::ranges::sort(ranked, std::greater{});
    std::vector<std::vector<NodeIndex>> racks;
    racks.reserve(ranked.size());
    for (const auto& [usable, for_remainder, rack] : ranked) racks.push_back(std::move(by_rack[rack]));
    return racks;
  }

  const Layout& layout_;
  const Shape& shape_;
  const Space& space_;
};

}  // namespace

Space empty_space(const Layout& layout) {
  Space space;
  for (const NodeInfo& node : layout.nodes()) space.add(node.capacity);
  return space;
}

std::vector<Part> parts_of(const Layout& layout, const Placement& placement) {
  std::vector<Part> parts;
  parts.reserve(placement.size());
  for (const Slice& slice : placement) parts.push_back({layout[slice.node].node->name, slice.resources, slice.members});
  return parts;
}

std::vector<NodeIndex> nodes_of_use(const Shape& shape, Nodes nodes, const Space& space) {
  if (shape.spread == Spread::gang) return {nodes.begin(), nodes.end()};
  const Resources least = shape.spread == Spread::equal_parts ? shape.part() : shape.part(Gpus{1});
  std::vector<NodeIndex> useful;
  std::ranges::copy_if(nodes, std::back_inserter(useful), [&](NodeIndex node) { return least.fits_in(space[node]); });
  return useful;
}

bool fits(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  if (shape.spread == Spread::gang) return gang_fits(shape, nodes, space);
  if (shape.spread == Spread::whole_nodes) {
    const Packer packer{layout, shape, space};
    Gpus whole;
    Gpus for_remainder;
    for (const NodeIndex node : nodes) {
      if (packer.is_whole(node)) {
        whole += space[node].gpus;
      } else {
        for_remainder = std::max(for_remainder, space[node].gpus);
      }
    }
    return whole + for_remainder >= shape.total.gpus && packer.pack(nodes);
  }
  const Resources part = shape.part();
  return std::ranges::count_if(nodes, [&](NodeIndex node) { return part.fits_in(space[node]); }) >= shape.parts;
}

std::optional<Placement> place(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  const Packer packer{layout, shape, space};
  if (shape.spread == Spread::equal_parts && shape.parts == 1) return packer.pack(nodes);
  const std::vector<NodeIndex> useful = nodes_of_use(shape, nodes, space);
  std::optional<Placement> placement = packer.pack(useful);
  if (placement && placement->size() > 1 && layout.has_racks()) placement = packer.pack_by_rack(useful);
  if (placement) std::ranges::sort(*placement, {}, &Slice::node);
  return placement;
}

std::vector<NodeNeed> next_needs(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  if (shape.spread == Spread::gang) return gang_needs(layout, shape, nodes, space);
  const Packer packer{layout, shape, space};
  Gpus missing = shape.total.gpus;
  if (shape.spread == Spread::whole_nodes) {
    for (const NodeIndex node : nodes) {
      if (packer.is_whole(node)) missing -= space[node].gpus;
    }
  }
  std::vector<NodeNeed> needs;
  needs.reserve(nodes.size());
  for (const NodeIndex node : nodes) {
    const Resources& capacity = layout[node].capacity;
    const Resources need =
        shape.spread == Spread::equal_parts ? shape.part() : shape.part(std::min(missing, capacity.gpus));
    if (need.fits_in(capacity) && !need.fits_in(space[node])) needs.push_back({node, need});
  }
  return needs;
}

}  // namespace allot::engine
