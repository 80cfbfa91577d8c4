#include "engine/state/live_earmark.hpp"

#include <algorithm>

namespace allot::engine {

Resources LiveEarmark::unawaited(RunId run, NodeIndex node, Resources left) const {
  for (const Awaited& one : std::ranges::equal_range(awaited, run, {}, &Awaited::run)) {
    if (one.slice.node == node) left = left.beyond(one.slice.resources);
  }
  return left;
}

Earmark stored_form(const Layout& layout, PoolIndex pool, const LiveEarmark& earmark) {
  Earmark stored{.job = earmark.job,
                 .pool = layout[pool].size.name,
                 .until = earmark.until,
                 .by_guarantee = earmark.ground == LiveEarmark::Ground::guarantee,
                 .for_a_move = earmark.ground == LiveEarmark::Ground::move,
                 .is_late = earmark.is_late,
                 .made = earmark.made,
                 .victims = earmark.victims,
                 .unsaved = earmark.unsaved,
                 .kept_free = parts_of(layout, earmark.kept_free)};
  for (const auto& [run, slice] : earmark.awaited) stored.awaited.push_back({run, part_of(layout, slice)});
  for (const NodeIndex node : earmark.nodes) stored.nodes.push_back(layout[node].node->name);
  for (const NodeIndex node : earmark.freed) stored.freed.push_back(layout[node].node->name);
  return stored;
}

LiveEarmark live_form(const Layout& layout, const Earmark& earmark) {
  LiveEarmark live{.job = earmark.job,
                   .is_late = earmark.is_late,
                   .until = earmark.until,
                   .made = earmark.made,
                   .victims = earmark.victims,
                   .unsaved = earmark.unsaved,
                   .kept_free = placement_of(layout, earmark.kept_free),
                   .nodes = layout.find_nodes(earmark.nodes),
                   .freed = layout.find_nodes(earmark.freed),
                   .is_stirred = true};
  if (earmark.by_guarantee) live.ground = LiveEarmark::Ground::guarantee;
  if (earmark.for_a_move) live.ground = LiveEarmark::Ground::move;
  for (const auto& [run, part] : earmark.awaited) {
    for (const Slice& slice : placement_of(layout, {&part, 1})) live.awaited.push_back({run, slice});
  }
  std::ranges::sort(live.nodes);
  if (live.nodes.size() < earmark.nodes.size()) live.made = {};
  return live;
}

}  // namespace allot::engine
