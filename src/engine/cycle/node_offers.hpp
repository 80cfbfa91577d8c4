// Adds up, node by node, the most that some jobs could have: what is free, and what other branches' runs could give.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/placement/what_if.hpp"
#include "engine/preemption/borrowers.hpp"

namespace allot::engine {

class NodeOffers {
 public:
  NodeOffers(const State& state, PoolIndex pool, const Need& need, const BindingEarmarks& binding)
      : state_{state}, pool_{pool}, need_{need}, binding_{binding} {}

  [[nodiscard]] bool has_free_gpus(When when) const;
  /// Nothing, if the rivals' runs may be enough by the horizon. Otherwise the `bit_of` each branch at that level whose
  /// own runs might make up the rest of a part.
  [[nodiscard]] std::optional<std::uint64_t> falls_short(const Levels& levels, std::size_t level, Time horizon) const;

 private:
  struct Count {
    bool has_a_part = false;
    bool has_all = false;
    std::vector<NodeIndex> nodes;  ///< Their marks have what is offered there.
  };

  /// Nothing for a node that is of no use to any of the jobs.
  [[nodiscard]] std::optional<Resources> free_on(NodeIndex node) const;
  [[nodiscard]] Gpus unawaited(const LiveRun& run, const Slice& slice) const;
  [[nodiscard]] std::optional<FailedCounts::Key> key_of(const Levels& levels, std::size_t level, Time horizon) const;
  [[nodiscard]] Count count(const Levels& levels, Time horizon) const;
  [[nodiscard]] std::vector<AccountIndex> mixers_on(Nodes nodes, std::size_t level) const;

  const State& state_;
  PoolIndex pool_;
  const Need& need_;
  BindingEarmarks binding_;
};

}  // namespace allot::engine
