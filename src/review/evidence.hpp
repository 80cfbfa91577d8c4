// What a team and its subtree made of its guarantee in one pool. Best-effort runs are no part of it.
#pragma once

#include <string>
#include <vector>

#include "review/trial.hpp"

namespace allot::review {

struct Evidence {
  std::string team;
  std::string pool;
  Gpus guarantee;  ///< At the end of the period.
  Gpus need;       ///< Its jobs, running or ready, asked for no more than this for 95% of the time.
  Gpus burst;      ///< Likewise, for half of the time in which one of them waited.
  GpuTime guaranteed{};
  GpuTime used{};        ///< Of that.
  GpuTime borrowed{};    ///< Beyond it.
  GpuTime waited{};      ///< Asked for and not held.
  double borrowing = 0;  ///< The part of the time in which it held more than its guarantee.

  [[nodiscard]] double part_used() const { return in_hours(used) / in_hours(guaranteed); }
};

/// For each team that has a guarantee or jobs in a pool, in the policy's order.
std::vector<Evidence> gather_evidence(const Trial& trial, std::span<const TraceJob> trace, const Setting& setting);

/// The pool in which the most GPU time was waited for or, failing that, the largest.
std::string tightest_pool(std::span<const Evidence> evidence, const Cluster& cluster);

}  // namespace allot::review
