// What is free on each node.
#pragma once

#include <vector>

#include "engine/state/free_gpu_counts.hpp"
#include "engine/state/live_run.hpp"

namespace allot::engine {

class Occupancy {
 public:
  explicit Occupancy(const Layout& layout);

  void book(const LiveRun& run, Side side);
  void set_taken(NodeIndex node, const Resources& taken);

  /// What has failed, or is used by others than allot.
  [[nodiscard]] const Space& taken() const { return taken_; }
  /// Capacity less what is taken, and less every run that has started and not ended.
  [[nodiscard]] const Space& free_now() const { return free_now_; }
  /// What will be free once the stopping runs have exited and the claims have started.
  [[nodiscard]] const Space& free_soon() const { return free_soon_; }
  [[nodiscard]] Gpus free_soon(PoolIndex pool) const { return free_counts_[pool].total(); }
  [[nodiscard]] const FreeGpuCounts& free_counts(PoolIndex pool) const { return free_counts_[pool]; }
  /// With the claims.
  [[nodiscard]] const std::vector<RunId>& runs_on(NodeIndex node) const { return runs_on_[node]; }

 private:
  void use_soon(NodeIndex node, const Resources& amount);

  const Layout* layout_;  ///< Every copy of the state keeps it alive.
  Space taken_;
  Space free_now_;
  Space free_soon_;
  Table<PoolIndex, FreeGpuCounts> free_counts_;  ///< In `free_soon_`.
  Table<NodeIndex, std::vector<RunId>> runs_on_;
};

}  // namespace allot::engine
