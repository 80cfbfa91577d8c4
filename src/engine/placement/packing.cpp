#include "engine/placement/packing.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "engine/placement/gang.hpp"

namespace allot::engine {

bool Packer::fits(Nodes nodes) const {
  if (shape_.spread == Spread::gang) return gang_fits(shape_, nodes, space_);
  if (shape_.spread == Spread::whole_nodes) {
    const auto [whole, for_remainder] = capacity(nodes);
    return whole + for_remainder >= shape_.total.gpus && whole_nodes(nodes);
  }
  const Resources part = shape_.part();
  std::int64_t missing = shape_.parts;
  return std::ranges::any_of(nodes, [&](NodeIndex node) { return space_[node].fits(part) && --missing == 0; });
}

std::optional<Placement> Packer::pack(Nodes nodes) const {
  if (shape_.spread == Spread::gang) return seat_gang(shape_, nodes, space_);
  if (shape_.spread == Spread::whole_nodes) return whole_nodes(nodes);
  return shape_.parts == 1 ? on_one_node(nodes) : equal_parts(nodes);
}

Capacity Packer::capacity(Nodes nodes) const {
  Capacity all;
  const Resources least = shape_.least();
  for (const NodeIndex node : nodes) {
    if (shape_.spread == Spread::equal_parts) {
      if (space_[node].fits(least)) all.usable += std::max(least.gpus, 1_gpus);
    } else if (shape_.spread == Spread::gang) {
      for (const MemberGroup& group : shape_.groups) {
        const std::int64_t seats = seats_for(shape_, group, node, space_[node].free);
        all.usable += seats * group.each.gpus;
        all.for_remainder += Gpus{seats};
      }
    } else if (is_whole(node)) {
      all.usable += free_gpus(node);
    } else {
      all.for_remainder = std::max(all.for_remainder, free_gpus(node));
    }
  }
  return all;
}

bool Packer::is_whole(NodeIndex node) const {
  const Gpus size = layout_[node].capacity.gpus;
  const Room& room = space_[node];
  if (size == Gpus{} || room.free.gpus < size) return false;
  if (whole_part_.gpus != size) whole_part_ = shape_.part(size);
  return room.fits(whole_part_);
}

/// A fraction goes on the fullest shared GPU, so that whole ones stay free.
std::optional<Placement> Packer::on_one_node(Nodes nodes) const {
  const Resources& need = shape_.total;
  std::optional<std::pair<Gpus, Gpus>> least;
  Slice best{.resources = need};
  for (const NodeIndex node : nodes) {
    const Room& room = space_[node];
    if (!room.fits(need)) continue;
    const std::optional<int> gpu = need.gpus.is_fraction() ? std::optional{room.gpu_for(need.gpus)} : std::nullopt;
    const std::pair left{gpu ? 1_gpus - room.used_of(*gpu) : Gpus{}, room.free.gpus};
    if (least && *least <= left) continue;
    least = left;
    best.node = node;
    best.gpu = gpu;
  }
  return least ? std::optional{Placement{std::move(best)}} : std::nullopt;
}

std::optional<Placement> Packer::equal_parts(Nodes nodes) const {
  const Resources part = shape_.part();
  std::vector<NodeIndex> roomy;
  std::ranges::copy_if(nodes, std::back_inserter(roomy), [&](NodeIndex node) { return space_[node].fits(part); });
  if (std::ssize(roomy) < shape_.parts) return std::nullopt;
  std::ranges::stable_sort(roomy, {}, [this](NodeIndex node) { return free_gpus(node); });
  Placement placement;
  for (const NodeIndex node : Nodes{roomy}.first(shape_.parts)) placement.push_back({node, part});
  return placement;
}

std::optional<Placement> Packer::whole_nodes(Nodes nodes) const {
  const auto free = [this](NodeIndex node) { return free_gpus(node); };
  std::vector<NodeIndex> whole;
  std::vector<NodeIndex> others;
  for (const NodeIndex node : nodes) (is_whole(node) ? whole : others).push_back(node);
  std::ranges::stable_sort(whole, std::greater{}, free);
  Placement placement;
  Gpus missing = shape_.total.gpus;
  auto next = whole.begin();
  for (; next != whole.end() && free(*next) < missing; ++next) {
    placement.push_back({*next, shape_.part(free(*next))});
    missing -= free(*next);
  }
  const Resources remainder = shape_.part(missing);
  others.insert(others.end(), next, whole.end());
  std::erase_if(others, [&](NodeIndex node) { return !space_[node].fits(remainder); });
  if (others.empty()) return std::nullopt;
  placement.push_back({*std::ranges::min_element(others, {}, free), remainder});
  return placement;
}

}  // namespace allot::engine
