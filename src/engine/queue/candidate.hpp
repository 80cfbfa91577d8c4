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
  const Choices* choices = nullptr;
  Gpus gpus;
  Gpus weight;  ///< The least that its run would have.
  Demand demand;
  Tier tier = Tier::normal;  ///< What its grant and its budget allow now.
  bool express = false;
  bool had_earmark = false;  ///< Against starvation, in this pool.
  // As in a Rank.
  bool fits_reservation = false;
  std::size_t guaranteed_levels = 0;
  bool is_guaranteed_by_weight = false;
  Gpus largest_victim = no_limit;  ///< See oversized.hpp.

  // What a search for GPUs supposes.
  bool takes_only_free_gpus = false;  ///< And none that an earmark is owed, not even its own.
  bool may_move = false;              ///< Runs may be moved.
  Loss loss = Loss::up_to_max;
  Time stops_at = Time::min();  ///< No victim is stopped sooner.
  bool outwaits = false;        ///< It waits for protected runs to end, however long that takes.
  bool ignores_lending = false;
  bool at_its_best = false;               ///< It stands for its whole job class, with or without a plan.
  std::span<const NodeIndex> only;        ///< If there are any, it looks at no other nodes.
  std::span<const NodeSet* const> shuns;  ///< Nodes that the jobs with earmarks ahead of it could use.
  const JobClass::Parking* parking = nullptr;
  bool needs_own_runs = false;  ///< It is known that the free GPUs and other teams' runs will not do.
  // Only in its turn in a plan.
  bool due = false;                  ///< The plan starts it now.
  std::span<const NodeIndex> avoid;  ///< Nodes that the plan keeps for others.

  [[nodiscard]] const Job& job() const { return *entry->job; }
  [[nodiscard]] PoolIndex pool() const { return owner->pool; }
  [[nodiscard]] bool charged() const { return tier != Tier::best_effort; }
  [[nodiscard]] bool is_replica() const { return entry->is_replica(); }
  [[nodiscard]] bool within_guarantee(std::size_t level) const { return level < guaranteed_levels; }
  /// If it started at `start`, the earliest time at which it could be told to stop.
  [[nodiscard]] Time stoppable_at(Time start) const { return demand.stay == unlimited ? never : start + demand.stay; }
  [[nodiscard]] std::optional<Duration> time_left() const {
    return demand.time_left == unlimited ? std::nullopt : std::optional{demand.time_left};
  }
  [[nodiscard]] bool is_unstoppable() const { return !job().terms.preemptible || entry->may_become_protected(); }
  /// Those in its pool, best first.
  [[nodiscard]] std::vector<Shape> shapes() const;
  [[nodiscard]] Rank rank() const;
};

Candidate candidate_for(const State& state, const Entry& entry, AccountIndex owner);
/// In one of its pools.
Candidate candidate_for(const State& state, const Entry& entry, PoolIndex pool);
/// Enough to rank it in its team: as if it were beyond every guarantee.
Candidate plain_candidate(const State& state, const Entry& entry, AccountIndex owner);
/// The same job with another demand.
Candidate with_demand(const State& state, Candidate job, const Demand& demand);

/// The first job of each of the leaf's classes, if it is within guarantee. It looks up few of the others.
std::vector<Candidate> guaranteed_fronts(const State& state, const Account& leaf);

/// Until when a job that cannot save is taken to run: to its time limit, or for `look_ahead`.
Time expected_end(const State& state, const Candidate& job, Time start);

/// By when a job within guarantee, or of a higher tier, is to have its victims told to stop.
Time reclaim_deadline(const State& state, const Candidate& job);

/// Whether it had waited for its team's `max_min_runtime` at the last tick.
bool has_waited_long(const State& state, const Candidate& job);

/// The level at which two paths part; their length if they are the same.
std::size_t parting_level(const Account& a, const Account& b);

RankInTeam rank_in_team(const Candidate& job);
/// That of the first job of a class.
RankInTeam rank_in_team(const State& state, const JobClass::Key& key, const JobClass& job_class);
RankAmongTeams rank_among_teams(const State& state, const Rank& rank, const Account& owner, std::size_t level);

}  // namespace allot::engine
