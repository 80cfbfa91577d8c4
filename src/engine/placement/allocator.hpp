// This folder says where a job fits. shape.hpp has the ways in which it can lie on nodes, site.hpp the nodes that are
// open to it, and placement.hpp picks among those.
// The Allocator looks for GPUs for one job in one pool, from the best way to the worst: free ones, those of runs that
// it may preempt, and those that it can wait for. It changes nothing.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "engine/preemption/draw.hpp"
#include "engine/preemption/victims.hpp"

namespace allot::engine {

/// How good an allocation is, among those of other models or pools. The lower is the better. An earlier choice of its
/// user's is worth a few more victims, but not a longer wait or a worse kind of stop.
struct Grade {
  Time ready;
  bool stops_a_replica = false;
  bool loses_work = false;
  bool stops_an_oversized_run = false;
  bool reclaims = false;
  bool stops_charged_runs = false;
  bool stops_runs = false;
  bool breaks_an_earmark = false;
  bool is_outside_its_reservation = true;
  int preference = 0;
  bool is_beyond_guarantee = true;
  Harm harm;
  std::pair<Gpus, int> scarcity;

  friend auto operator<=>(const Grade&, const Grade&) = default;
};

Grade grade(const State& state, const Candidate& job, const Allocation& allocation);
/// No allocation in its pool is better.
Grade best_possible_grade(const State& state, const Candidate& job);

/// Rules to leave aside, to learn whether it is one of them that keeps a job waiting.
struct Ignoring {
  bool earmarks = false;
  bool closures = false;
};

class Allocator {
 public:
  Allocator(const State& state, const Candidate& job, Ignoring ignoring = {});

  /// GPUs on which it can start now.
  [[nodiscard]] std::optional<Allocation> free_gpus() const;
  /// GPUs that it can have once runs have exited, which are stopping or which it may preempt now. Nothing if
  /// that would destroy work, and it can wait for a choice that destroys none.
  [[nodiscard]] std::optional<Allocation> by_preempting() const;
  /// The first of those two.
  [[nodiscard]] std::optional<Allocation> without_waiting() const;
  /// The first GPUs that it can have when runs have come of age, saved or ended, no later than `horizon`.
  [[nodiscard]] std::optional<Allocation> by_waiting(Time horizon) const;
  /// GPUs that it could have by preempting runs, but for their unsaved work. Nothing says when those will end.
  [[nodiscard]] std::optional<Allocation> by_outwaiting() const;
  /// Whether runs that it may preempt by then would make room, whatever it would rather wait for.
  [[nodiscard]] bool has_a_chance(Time horizon) const;

  /// The first allocation is not the best to earmark: it takes in every GPU that comes free, which then stands idle.
  /// This one counts on runs where it can, and is ready no later than was last promised, nor after twice the wait.
  [[nodiscard]] Allocation least_idle(Allocation first) const;

  /// The jobs whose earmarked GPUs it would use.
  [[nodiscard]] std::vector<JobId> backfills(const Allocation& allocation) const;
  [[nodiscard]] LiveEarmark earmark(const Allocation& allocation) const;
  /// The same, but it keeps the GPUs of `with_a_split_node`.
  [[nodiscard]] LiveEarmark consolidating_earmark(const Allocation& allocation) const;
  /// The earmarks that it has to respect if it starts at `start`.
  [[nodiscard]] Earmarks binding(Time start) const;

  /// Where it may lie, its team's reservation first.
  [[nodiscard]] std::vector<Site> sites(Time start) const;

 private:
  /// As `by_waiting`, whatever work that loses within `max_loss`.
  [[nodiscard]] std::optional<Allocation> earliest(Time horizon) const;
  /// Likewise, but each victim is taken at its own first chance, although another's may have passed by then.
  [[nodiscard]] std::optional<Allocation> earliest_one_by_one(Time horizon) const;
  /// In place of an allocation that costs work: the first that costs none, if the job can wait for it.
  [[nodiscard]] std::optional<Allocation> without_loss(const Allocation& allocation) const;
  [[nodiscard]] std::optional<Allocation> free_beside(const std::vector<Site>& sites, const Earmarks& earmarks) const;
  [[nodiscard]] std::optional<Allocation> cheapest(Time start, const Earmarks& earmarks, Time horizon) const;
  void keep_the_better(std::optional<Allocation>& best, std::optional<Allocation> other) const;

  const State& state_;
  const Candidate& job_;
  Ignoring ignoring_;
  Earmarks earmarks_;  ///< Those that it heeds.
};

/// The shape's nodes on which no closure is in the job's way. It looks at them all.
std::vector<NodeIndex> open_nodes(const State& state, const Candidate& job, const Shape& shape, Time start);

}  // namespace allot::engine
