#include "simulator/partitions.hpp"

#include <algorithm>
#include <functional>

namespace allot {

using engine::Layout;
using engine::NodeIndex;
using engine::Placement;
using engine::Space;

engine::Table<engine::TeamIndex, Space> private_partitions(const Layout& layout, Time time) {
  engine::Table<engine::TeamIndex, Space> partitions;
  engine::Table<NodeIndex, Gpus> unassigned;
  for (const engine::NodeInfo& node : layout.nodes()) unassigned.add(node.capacity.gpus);
  while (partitions.size() < layout.teams().size()) partitions.add(Space{layout.nodes().size()});

  const auto top_up = [&](const engine::PoolInfo& pool, const engine::TeamInfo& team, bool whole_nodes) {
    Space& partition = partitions[team.index];
    Gpus missing = layout.policy().guarantee(*team.team, pool.size, time);
    for (const NodeIndex node : pool.nodes) missing -= partition[node].gpus;
    for (const NodeIndex node : pool.nodes) {
      const Gpus taken = std::min(missing, unassigned[node]);
      if (taken <= Gpus{} || (whole_nodes && taken < layout[node].capacity.gpus)) continue;
      partition[node] = engine::Shape{.total = layout[node].capacity}.part(taken);
      unassigned[node] -= taken;
      missing -= taken;
    }
  };
  for (const bool whole_nodes : {true, false}) {
    for (const engine::PoolInfo& pool : layout.pools()) {
      for (const engine::TeamInfo& team : layout.teams()) {
        if (team.team->teams.empty()) top_up(pool, team, whole_nodes);
      }
    }
  }
  return partitions;
}

std::optional<Placement> place_as_baseline(const Layout& layout, const engine::Shape& shape, const Space& free) {
  const auto free_gpus = [&](NodeIndex node) { return free[node].gpus; };
  std::vector<NodeIndex> nodes = shape.nodes;
  Placement placement;
  if (shape.spread == engine::Spread::equal_parts) {
    std::erase_if(nodes, [&](NodeIndex node) { return !shape.part().fits_in(free[node]); });
    if (std::ssize(nodes) < shape.parts) return std::nullopt;
    std::ranges::stable_sort(nodes, {}, free_gpus);
    for (const NodeIndex node : engine::Nodes{nodes}.first(shape.parts)) placement.push_back({node, shape.part()});
    return placement;
  }
  std::ranges::stable_sort(nodes, std::greater{}, free_gpus);
  Gpus missing = shape.total.gpus;
  for (const NodeIndex node : nodes) {
    const Resources part = shape.part(std::min(missing, layout[node].capacity.gpus));
    if (part.gpus == Gpus{} || !part.fits_in(free[node])) continue;
    placement.push_back({node, part});
    missing -= part.gpus;
  }
  return missing == Gpus{} ? std::optional{placement} : std::nullopt;
}

}  // namespace allot
