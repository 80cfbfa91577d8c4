#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "model/policy.hpp"

namespace allot {

struct BudgetStatus {
  GpuTime amount{};  ///< With this period's top-ups.
  GpuTime spent{};
  Span period;
  WhenSpent then = WhenSpent::best_effort;

  friend bool operator==(const BudgetStatus&, const BudgetStatus&) = default;
};

/// A team in one pool, its subtree included.
struct TeamStatus {
  std::string team;
  std::string pool;
  Gpus guarantee;
  std::optional<Gpus> limit;
  Gpus held;         ///< By all its runs.
  Gpus best_effort;  ///< Of those held.
  Gpus borrowed;     ///< Charged, beyond the guarantee.
  Gpus lent;         ///< The part of its guarantee that it does not use and others do.
  double share = 0;  ///< Its part of its and its siblings' shares, from 0 to 1.
  double use = 0;    ///< Its part of their GPU time beyond guarantees in the window, from 0 to 1.
  GpuTime used{};    ///< Beyond its guarantee, in the window.
  std::size_t waiting_jobs = 0;
  Gpus waiting_gpus;
  std::optional<BudgetStatus> budget;  ///< Across pools.

  friend bool operator==(const TeamStatus&, const TeamStatus&) = default;
};

struct Holder {
  JobId job{};
  std::string team;
  std::string user;
  Gpus gpus;
  bool stopping = false;
};

struct NodeStatus {
  Node node;
  Gpus free;
  std::vector<Holder> holders;
  std::optional<Outage> outage;            ///< The one in force, or else the next one.
  std::optional<std::string> reservation;  ///< The one that is open.
  /// If it took nothing new from now on, when the last run would be gone with no minimum runtime broken.
  Time empty_by;
};

}  // namespace allot
