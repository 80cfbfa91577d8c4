// Teams and nodes as the engine reports them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "model/policy.hpp"
#include "model/run.hpp"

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
  Gpus in_use;       ///< By all its runs.
  Gpus best_effort;  ///< Of those in use.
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
  /// If it took nothing new from now on, when the last run would be gone with no minimum runtime broken and no more
  /// work lost than `max_loss`. It is `never` while a protected run has no end and no save in sight.
  Time empty_by;
  Time promised_until;  ///< The same, if lost work did not count.
};

/// A run that an outage, a reservation or a limit wants gone, and that would lose work.
struct WorkAtStake {
  JobId job{};
  RunId run{};
  Outcome cause = Outcome::drained;  ///< Or `reserved`, or `limit`.
  Time due;                          ///< When it is wanted gone. That may be past.
  Duration loss{};                   ///< If it is stopped then, or now if that is later.
  bool is_protected = false;         ///< The stop then waits for it to save or end, unless it is forced.
};

/// A job within its team's guarantee, which waits for protected runs.
struct LateGuarantee {
  JobId job{};
  Time since;
  std::vector<JobId> holders;
};

}  // namespace allot
