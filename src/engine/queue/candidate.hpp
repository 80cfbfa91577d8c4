// A waiting job at this moment, and its rank in the queue.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/preemption/protection.hpp"
#include "engine/state/state.hpp"

namespace allot::engine {

/// A waiting job as it stands at this moment in one pool.
struct Candidate {
  const Entry* entry = nullptr;
  const Account* owner = nullptr;
  Gpus gpus;
  Tier tier = Tier::normal;  ///< What its grant and its budget allow now.
  bool express = false;
  bool fits_reservation = false;  ///< On free GPUs of its team's reservation, where it counts as within guarantee.
  bool had_earmark = false;       ///< When the last pass ended.
  /// It is within guarantee among the siblings at each level of its path above this one, counting the top as 0.
  std::size_t guaranteed_levels = 0;

  // What a search for GPUs supposes.
  bool may_move = false;  ///< Runs may be moved.
  Loss loss = Loss::up_to_max;
  Time stops_at = Time::min();  ///< No victim is stopped sooner.
  bool outwaits = false;        ///< It waits for protected runs to end, however long that takes.
  bool ignores_lending = false;
  // Only in its turn in a plan.
  bool due = false;                  ///< The plan starts it now.
  std::span<const NodeIndex> avoid;  ///< Nodes that the plan keeps for others.

  [[nodiscard]] const Job& job() const { return *entry->job; }
  [[nodiscard]] PoolIndex pool() const { return owner->pool; }
  [[nodiscard]] bool charged() const { return tier != Tier::best_effort; }
  [[nodiscard]] bool is_replica() const { return !job().request.service.empty(); }
  [[nodiscard]] bool within_guarantee(std::size_t level) const { return level < guaranteed_levels; }
  /// If it started at `start`, the earliest time at which it could be told to stop.
  [[nodiscard]] Time stoppable_at(Time start) const;
  [[nodiscard]] bool is_unstoppable() const { return !job().terms.preemptible || entry->may_become_protected(); }
};

Candidate candidate_for(const State& state, const Entry& entry, AccountIndex owner);

/// Until when a job that cannot save is taken to run: to its time limit, or for `look_ahead`.
Time expected_end(const State& state, const Candidate& job, Time start);

/// By when a job within guarantee, or of a higher tier, is to have its victims told to stop.
Time reclaim_deadline(const State& state, const Candidate& job);

/// The level at which two paths part; their length if they are the same.
std::size_t parting_level(const Account& a, const Account& b);

/// The order inside one queue. The lower goes first.
struct RankInTeam {
  bool can_wait = true;  ///< All but a replica.
  bool ordinary = true;
  int tier = 0;
  std::int64_t priority = 0;
  Time deadline;
  Gpus user_holds;
  Age age;

  friend auto operator<=>(const RankInTeam&, const RankInTeam&) = default;
};

/// The order among the first jobs of siblings. The lower goes first.
struct RankAmongTeams {
  bool beyond_guarantee = true;
  bool can_wait = true;  ///< All but a replica.
  bool ordinary = true;
  int tier = 0;
  FairShareUsage fair_share_usage{};
  Age age;

  friend auto operator<=>(const RankAmongTeams&, const RankAmongTeams&) = default;
};

RankInTeam rank_in_team(const Candidate& job);
RankAmongTeams rank_among_teams(const State& state, const Candidate& job, std::size_t level);

/// The first job of each job class that is ahead of `job` in its own queue.
std::vector<Candidate> ahead_in_team(const State& state, const Candidate& job);

}  // namespace allot::engine
