// Clears one node after another, the cheapest first, until a job fits. It takes no notice of domains.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/placement/placement.hpp"
#include "engine/preemption/harm.hpp"

namespace allot::engine {

/// Whether a run may be preempted depends on which others are, so each is judged again when it is taken.
class Clearing {
 public:
  Clearing(const State& state, const Candidate& job, WhatIf what_if, const std::vector<Victim>& stoppable,
           Time horizon);

  /// Takes runs until the job is under its limits and the shape fits on the nodes. If it cannot, it takes none.
  bool clear(const Shape& shape, Nodes nodes);
  /// Spares each run that the job can do without, and places it.
  [[nodiscard]] Allocation settle(const Shape& shape, Nodes nodes);

  [[nodiscard]] const std::vector<Victim>& taken() const { return taken_; }
  [[nodiscard]] const Space& space() const { return what_if_.space(); }
  /// Puts back all but the first so many.
  void roll_back(std::size_t mark);

 private:
  struct Choice {
    Cost cost;
    std::vector<const LiveRun*> runs;
  };
  /// What it cost to meet a need when that was last worked out, or less. Taking runs elsewhere seldom changes it.
  struct Quote {
    NodeNeed need;
    Resources free;  ///< On its node, at the time.
    std::optional<Cost> cost;
  };
  struct RunOnNode {
    NodeIndex node{};
    const LiveRun* run = nullptr;
    std::size_t place = 0;  ///< In `costs_`.
  };

  bool take(const LiveRun& run);
  bool take_by_right(const LiveRun& run);
  template <typename Enough>
  void spare(std::size_t mark, Enough enough);
  bool clear_limits();
  bool clear_overdraft();
  bool clear_nodes(const Shape& shape, Nodes nodes, std::span<const Quote> earlier);
  bool clear_for_unlike_members(const Shape& shape, Nodes nodes);
  std::vector<Quote> quotes_after(const Shape& shape, Nodes nodes, std::span<const Quote> earlier);
  [[nodiscard]] bool could_fit_with(const Shape& shape, Nodes nodes, const std::vector<Quote*>& quotes) const;
  [[nodiscard]] const Cost* cost_if_one_will_do(const NodeNeed& need) const;
  std::optional<Choice> cheapest_choice(const NodeNeed& need);
  void take_for(const NodeNeed& need, const LiveRun& run, std::span<const RunOnNode> here);

  const State& state_;
  const Candidate& job_;
  WhatIf what_if_;
  Time horizon_;
  int retries_ = 0;
  std::vector<Cost> costs_;  ///< Of each run alone.
  std::vector<const LiveRun*> cheapest_first_;
  std::vector<RunOnNode> by_node_;
  std::vector<Victim> taken_;
};

}  // namespace allot::engine
