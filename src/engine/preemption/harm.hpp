// What it costs to preempt some runs. The least harmful choice wins.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "engine/preemption/rules.hpp"

namespace allot::engine {

/// The lower is the better; each member counts only where those before it tie.
struct Harm {
  Time ready;             ///< When the last of them may be preempted, or now.
  Gpus serving;           ///< Of replicas.
  GpuTime lost{};         ///< The work that charged runs lose.
  Gpus oversized;         ///< Of charged runs over eight times the job's size.
  Gpus reclaimed;         ///< Of runs preempted before their minimum.
  Tier tier = Tier::best_effort;  ///< The highest.
  Thousandths value = 0;  ///< Of the runs' GPUs, where a plan is followed.
  Gpus charged;           ///< By weight, and a little for a run that has none.
  GpuTime lost_by_best_effort{};
  Gpus all;

  friend auto operator<=>(const Harm&, const Harm&) = default;
};

/// Among choices that do the same harm: who should bear it.
struct Blame {
  FairShareUsage fair_share_usage = std::numeric_limits<FairShareUsage>::min();  ///< Negated: the team furthest ahead.
  int priority = std::numeric_limits<int>::min();                                ///< The highest.
  std::int64_t newest = 0;                                                       ///< Negated: the youngest run.

  friend auto operator<=>(const Blame&, const Blame&) = default;
};

struct Cost {
  Harm harm;
  Blame blame;

  friend auto operator<=>(const Cost&, const Cost&) = default;
};

Cost cost_of(const State& state, const Candidate& job, std::span<const Victim> victims);

/// Where a job can go, and who has to leave for that.
struct Allocation {
  Placement placement;
  std::vector<Victim> victims;
  Cost cost;
  int preference = 0;              ///< Of its shape.
  bool breaks_an_earmark = false;  ///< Of a job that is behind it.

  [[nodiscard]] Time ready() const { return cost.harm.ready; }
};

}  // namespace allot::engine
