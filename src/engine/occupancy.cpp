#include "engine/occupancy.hpp"

namespace allot::engine {

Occupancy::Occupancy(const Layout& layout) : free_now_{empty_space(layout)}, free_soon_{free_now_} {
  for (const PoolInfo& pool : layout.pools()) in_pool_.add(pool.size.gpus);
}

void Occupancy::book(const LiveRun& run, PoolIndex pool, Side side) {
  for (const Slice& slice : run.placement) {
    if (run.phase != Phase::claimed) free_now_[slice.node] -= side * slice.resources;
    if (run.phase == Phase::stopping) continue;
    free_soon_[slice.node] -= side * slice.resources;
    // A node that has shrunk under its runs takes nothing from what the others have free.
    const Gpus after = free_soon_[slice.node].gpus;
    in_pool_[pool] += std::max(after, Gpus{}) - std::max(after + side * slice.resources.gpus, Gpus{});
  }
}

}  // namespace allot::engine
