// This folder says where a job fits. shape.hpp has the ways in which it can lie on nodes, and placement.hpp picks
// nodes.
// The Allocator looks for GPUs for one job in one pool, from the best way to the worst: free ones, those of runs that
// it may preempt, and those that it can wait for. It changes nothing.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "engine/preemption/victims.hpp"
#include "engine/shortcuts/shortlist.hpp"

namespace allot::engine {

/// A better choice of model or pool is worth a few more victims, but not a longer wait or a worse kind of stop.
inline auto harm(const Allocation& allocation) {
  return std::tuple{allocation.cost.ready,
                    allocation.cost.serving > Gpus{},
                    allocation.cost.lost > GpuTime{},
                    allocation.cost.reclaimed > Gpus{},
                    allocation.cost.charged > Gpus{},
                    !allocation.victims.empty()};
}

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
  /// The closure that keeps it off a node, if it starts at `start`.
  [[nodiscard]] const Closure* closure(NodeIndex node, Time start) const;

  [[nodiscard]] std::vector<NodeIndex> open_nodes(const Shape& shape, Time start) const;

 private:
  struct NodeSet {
    const Shape* shape = nullptr;
    std::optional<std::vector<NodeIndex>> open;  ///< All of the shape's nodes, when absent.

    [[nodiscard]] Nodes nodes() const { return open ? *open : shape->nodes; }
  };

  /// As `by_waiting`, whatever work that loses within `max_loss`.
  [[nodiscard]] std::optional<Allocation> earliest(Time horizon) const;
  /// Likewise, but each victim is taken at its own first chance, although another's may have passed by then.
  [[nodiscard]] std::optional<Allocation> earliest_one_by_one(Time horizon) const;
  /// In place of an allocation that costs work: the first that costs none, if the job can wait for it.
  [[nodiscard]] std::optional<Allocation> without_loss(const Allocation& allocation) const;
  /// In order: those that a plan, a firm guarantee or a starved job keeps from it.
  [[nodiscard]] std::vector<NodeIndex> nodes_to_avoid(Time start) const;
  [[nodiscard]] std::vector<NodeSet> node_sets(Time start) const;
  /// False only if the job would not fit beside the earmarks even with the runs gone.
  [[nodiscard]] bool may_fit(const Earmarks& earmarks, const std::vector<Victim>& stoppable) const;
  [[nodiscard]] bool is_gone_in_time(const LiveEarmark& earmark, Time start) const;
  [[nodiscard]] std::optional<Allocation> cheapest(Time start, const Earmarks& earmarks, Shortlist& stoppable,
                                                   Time horizon) const;
  [[nodiscard]] std::optional<Allocation> cheapest_among(Time start, const Earmarks& earmarks,
                                                         const std::vector<Victim>& stoppable, Time horizon) const;

  const State& state_;
  const Candidate& job_;
  Ignoring ignoring_;
  Earmarks earmarks_;  ///< Those that its guarantee does not override.
};

}  // namespace allot::engine
