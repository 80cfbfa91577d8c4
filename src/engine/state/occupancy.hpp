// What is free on each node, and who has the rest.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/state/free_nodes.hpp"
#include "engine/state/live_run.hpp"

namespace allot::engine {

class Occupancy {
 public:
  /// What the runs and claims of one account have of a node.
  struct Tenant {
    AccountIndex owner{};
    int runs = 0;
    Gpus gpus;
  };

  explicit Occupancy(const Layout& layout);

  void book(const LiveRun& run, Side side);
  void set_taken(NodeIndex node, const Resources& taken);

  /// What has failed, or is used by others than allot.
  [[nodiscard]] const Table<NodeIndex, Resources>& taken() const { return taken_; }
  [[nodiscard]] Gpus taken(PoolIndex pool) const { return taken_gpus_[pool]; }
  /// Capacity less what is taken, and less every run that has started and not ended.
  [[nodiscard]] const Rooms& free_now() const { return free_now_; }
  /// Less what the claims keep of that. `renew(rooms, nodes)` takes it from the nodes that have changed, which are
  /// sorted.
  template <typename Renew>
  [[nodiscard]] const Rooms& unclaimed(const Renew& renew) const {
    std::ranges::sort(stale_);
    for (const NodeIndex node : stale_) {
      unclaimed_[node] = free_now_[node];
      is_stale_[node] = 0;
    }
    renew(unclaimed_, stale_);
    stale_.clear();
    return unclaimed_;
  }
  /// What will be free once the stopping runs have exited and the claims have started.
  [[nodiscard]] const Rooms& free_soon() const { return free_soon_; }
  [[nodiscard]] const FreeNodes& free_soon(PoolIndex pool) const { return free_nodes_[pool]; }
  [[nodiscard]] Gpus free_soon(DomainIndex domain) const { return free_in_domain_[domain]; }
  /// With the claims.
  [[nodiscard]] const std::vector<RunSlot>& runs_on(NodeIndex node) const { return runs_on_[node]; }
  [[nodiscard]] const std::vector<Tenant>& tenants_of(NodeIndex node) const { return tenants_[node]; }

 private:
  void book_tenant(AccountIndex owner, const Slice& slice, Side side);
  void use_soon(const Slice& slice, Side side);
  void index(NodeIndex node, Side side);
  void note_change(NodeIndex node);

  const Layout* layout_;  ///< Every copy of the state keeps it alive.
  Table<NodeIndex, Resources> taken_;
  Table<PoolIndex, Gpus> taken_gpus_;
  Rooms free_now_;
  Rooms free_soon_;
  Table<PoolIndex, FreeNodes> free_nodes_;
  Table<DomainIndex, Gpus> free_in_domain_;
  Table<NodeIndex, std::vector<RunSlot>> runs_on_;
  Table<NodeIndex, std::vector<Tenant>> tenants_;

  mutable Rooms unclaimed_;
  mutable std::vector<NodeIndex> stale_;
  mutable Table<NodeIndex, std::uint8_t> is_stale_;
};

}  // namespace allot::engine
