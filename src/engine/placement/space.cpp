#include "engine/placement/space.hpp"

#include <algorithm>

namespace allot::engine {
namespace {

/// What a node without GPUs counts as. Only the ratios among such nodes matter.
constexpr Gpus node_without_gpus = 8_gpus;

constexpr auto node_in_overlay = &std::pair<NodeIndex, std::uint32_t>::first;

}  // namespace

const Slice* slice_on(const Placement& placement, NodeIndex node) {
  const auto found = std::ranges::lower_bound(placement, node, {}, &Slice::node);
  return found != placement.end() && found->node == node ? &*found : nullptr;
}

Part part_of(const Layout& layout, const Slice& slice) {
  return {layout[slice.node].node->name, slice.resources, slice.members, slice.gpu};
}

std::vector<Part> parts_of(const Layout& layout, const Placement& placement) {
  std::vector<Part> parts;
  parts.reserve(placement.size());
  for (const Slice& slice : placement) parts.push_back(part_of(layout, slice));
  return parts;
}

Placement placement_of(const Layout& layout, std::span<const Part> parts) {
  Placement placement;
  for (const Part& part : parts) {
    if (const auto node = layout.find_node(part.node)) placement.push_back({*node, part.resources, {}, part.gpu});
  }
  std::ranges::stable_sort(placement, {}, &Slice::node);
  return placement;
}

Gpus weight_on(const Resources& capacity, const Resources& amount) {
  const Gpus size = capacity.gpus > Gpus{} ? capacity.gpus : node_without_gpus;
  const auto going_with = [&](std::int64_t part, std::int64_t whole) {
    if (part == 0 || whole == 0) return Gpus{};
    __extension__ using Wide = __int128;
    return Gpus::of_hundredths(static_cast<std::int64_t>(Wide{size.hundredths()} * part / whole));
  };
  return std::max({amount.gpus, going_with(amount.cpus, capacity.cpus), going_with(amount.memory, capacity.memory)});
}

const Room& Space::look_up(NodeIndex node) const {
  const auto place = std::ranges::lower_bound(places_, node, {}, node_in_overlay);
  return place != places_.end() && place->first == node ? changed_[place->second] : (*rooms_)[node];
}

Room& Space::edit(NodeIndex node) {
  const auto place = std::ranges::lower_bound(places_, node, {}, node_in_overlay);
  if (place != places_.end() && place->first == node) return changed_[place->second];
  places_.emplace(place, node, changed_.size());
  return changed_.emplace_back((*rooms_)[node]);
}

void Space::take(const Placement& placement) {
  for (const Slice& slice : placement) take(slice);
}

bool Space::has_room_for(const Placement& placement) const {
  return std::ranges::all_of(placement, [this](const Slice& slice) { return (*this)[slice.node].has_room_for(slice); });
}

}  // namespace allot::engine
