// The rules of preemption: which waiting job may preempt which run, and from when. A new rule goes in rules.cpp, gets a
// name in model/run.hpp and words in reports/reason_words.cpp. protection.hpp adds when a run's unsaved work allows it,
// draw.hpp finds runs to ask the rules about, and victims.hpp chooses among those that they allow.
#pragma once

#include <optional>

#include "engine/placement/what_if.hpp"

namespace allot::engine {

/// When a job can have a run's GPUs, and why.
struct PreemptionRight {
  enum class Way : std::uint8_t {
    stops,     ///< It preempts the run.
    outlasts,  ///< It could preempt the run but for a minimum runtime or unsaved work, and the run ends first.
    follows,   ///< It has no rule on its side, and the run ends at its time limit.
  };

  PreemptionRule rule = PreemptionRule::best_effort;
  Time from;           ///< `never` for a job that `outwaits` the run.
  Time until = never;  ///< After this the run is protected again.
  Way way = Way::stops;
  bool waits_for_unsaved_work = false;  ///< Without that, `from` would be sooner.
};

struct Victim {
  const LiveRun* run = nullptr;
  PreemptionRight right;
};

/// Guarantees, time-slicing and no lost work, with the runs in `absent` already gone.
std::optional<PreemptionRight> right_to_preempt(const State& state, const Candidate& job, const LiveRun& run,
                                                const Absent& absent);

/// Whether the job may preempt some runs of the siblings at a level of its path whatever their usage.
bool needs_no_share(const Candidate& job, std::size_t level);

/// Whether it need not wait for their minimums.
bool may_reclaim(const Candidate& job, std::size_t level);

/// False if no job of its team that has no privilege, but that priority and has waited since then, can preempt it.
bool may_give_way_in_team(const LiveRun& run, std::int64_t priority, Time queued);
/// Whether it is a run of the job's own team that the job may preempt by then.
bool is_preempted_in_team(const State& state, const Candidate& job, const LiveRun& run, Time horizon);
/// The nodes of all such runs, in order.
std::vector<NodeIndex> nodes_of_own_victims(const State& state, const Candidate& job, Time horizon);

/// Whether a run is borrowing at every level of its path from `level` down.
bool is_borrowing(const State& state, const LiveRun& run, std::size_t level, const Absent& absent);

/// What a run that starts now will owe to the jobs ahead of it in its own team.
Debts debts_to_team(const State& state, const Candidate& job);

}  // namespace allot::engine
