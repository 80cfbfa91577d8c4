#include "engine/state/occupancy.hpp"

#include <utility>

namespace allot::engine {

Occupancy::Occupancy(const Layout& layout)
    : layout_{&layout},
      taken_{layout.nodes().size()},
      free_now_{empty_space(layout)},
      free_soon_{free_now_},
      free_counts_{layout.pools().size()},
      runs_on_{layout.nodes().size()} {
  for (const PoolInfo& pool : layout.pools()) {
    for (const NodeIndex node : pool.nodes) {
      free_counts_[pool.index].change(layout[node].capacity.gpus, {}, layout[node].capacity.gpus);
      set_taken(node, layout[node].node->taken);
    }
  }
}

void Occupancy::book(const LiveRun& run, Side side) {
  for (const Slice& slice : run.placement) {
    if (run.phase != Phase::claimed) free_now_[slice.node] -= side * slice.resources;
    if (run.phase != Phase::stopping) use_soon(slice.node, side * slice.resources);
    if (side == Side::in) runs_on_[slice.node].push_back(run.id());
    if (side == Side::out) std::erase(runs_on_[slice.node], run.id());
  }
}

void Occupancy::set_taken(NodeIndex node, const Resources& taken) {
  const Resources more = taken - std::exchange(taken_[node], taken);
  free_now_[node] -= more;
  use_soon(node, more);
}

void Occupancy::use_soon(NodeIndex node, const Resources& amount) {
  const NodeInfo& info = (*layout_)[node];
  free_counts_[info.pool].change(info.capacity.gpus, free_soon_[node].gpus, free_soon_[node].gpus - amount.gpus);
  free_soon_[node] -= amount;
}

}  // namespace allot::engine
