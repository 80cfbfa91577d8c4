// Chooses the runs to preempt for a job.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/preemption/rules.hpp"

namespace allot::engine {

/// What it takes to preempt some runs. The lower is the better; each member counts only where those before it tie.
struct Cost {
  Time ready;                  ///< When the last of them may be preempted, or now.
  Gpus serving;                ///< Of replicas.
  GpuTime lost{};              ///< The work that charged runs lose.
  Gpus reclaimed;              ///< Of runs preempted before their minimum.
  Gpus favoured;               ///< Of runs above the normal tier.
  Thousandths value = 0;       ///< Of the runs' GPUs, where a plan is followed.
  bool splits_a_node = false;  ///< A node's worth is preempted for a part of one.
  Gpus charged;                ///< Of charged runs, and one more for each, since a stop hurts a job of any size.
  Gpus all;
  GpuTime lost_by_best_effort{};
  /// Of other stoppable runs on the node. Runs that may not be stopped so gather on few nodes, and the rest can be
  /// cleared for larger jobs.
  Gpus left_beside;
  FairShareUsage fair_share_usage = 0;  ///< Negated: the team furthest ahead gives way first.
  std::int64_t newest = 0;              ///< Negated: so does the youngest run.

  friend auto operator<=>(const Cost&, const Cost&) = default;
};

/// Where a job can go, and who has to leave for that.
struct Allocation {
  Placement placement;
  std::vector<Victim> victims;
  Cost cost;
};

/// With all that the runs hold added.
Space without(const std::vector<Victim>& victims, Space space);

/// Cheap victims that make the job fit on `nodes`, none of whom could be spared.
std::optional<Allocation> choose_victims(const State& state, const Candidate& job, const Shape& shape, Nodes nodes,
                                         WhatIf what_if, const std::vector<Victim>& stoppable, Time horizon);

}  // namespace allot::engine
