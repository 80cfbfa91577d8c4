#include "engine/preemption/victims.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

namespace allot::engine {
namespace {

/// How many other choices of node a guarantee tries when its first leads nowhere.
constexpr int guarantee_retries = 64;

Cost cost_of(const State& state, const Candidate& job, std::span<const Victim> victims) {
  Cost cost{.ready = state.now(), .fair_share_usage = std::numeric_limits<std::int64_t>::min()};
  for (const Victim& victim : victims) cost.ready = std::max(cost.ready, victim.right.from);
  const bool is_planned = state.plan(job.pool()) != nullptr;
  for (const auto& [run, right] : victims) {
    cost.all += run->gpus;
    cost.newest = std::min(cost.newest, -number(run->id()));
    if (right.way == PreemptionRight::Way::stops && cost.ready < never) {
      (run->charged() ? cost.lost : cost.lost_by_best_effort) += run->gpus * loss_at(*run, cost.ready, state.now());
    }
    if (!run->charged()) continue;
    if (run->is_replica()) cost.serving += run->gpus;
    if (run->minimum_ends() > cost.ready) cost.reclaimed += run->gpus;
    if (run->tier > Tier::normal) cost.favoured += run->gpus;
    if (is_planned) cost.value += run->gpus.count() * value_of(state.layout(), run->team, run->tier);
    cost.charged += run->gpus + Gpus{1};
    const Account& owner = state.ledger()[run->owner];
    const std::size_t level = std::min(parting_level(*job.owner, owner), owner.path.size() - 1);
    const FairShareUsage fair_share_usage = state.shares().fair_share_usage(state.ledger()[owner.path[level]]);
    cost.fair_share_usage = std::max(cost.fair_share_usage, -fair_share_usage);
  }
  return cost;
}

/// Clears one node after another, the cheapest first, until the job fits. Whether a run may be preempted depends on
/// which others are, so each is judged again when it is taken.
class Search {
 public:
  Search(const State& state, const Candidate& job, const Shape& shape, Nodes nodes, WhatIf what_if, Time horizon)
      : state_{state},
        job_{job},
        shape_{shape},
        nodes_{nodes},
        what_if_{std::move(what_if)},
        horizon_{horizon},
        retries_{job.guaranteed_levels > 0 ? guarantee_retries : 0} {}

  std::optional<Allocation> run(const std::vector<Victim>& stoppable) {
    rank(stoppable);
    if (!clear_limits() || !clear_overdraft() || !(clear_nodes({}) || clear_for_unlike_members())) return std::nullopt;
    // A lender's own run that has gone leaves more of its guarantee unused.
    if (!clear_overdraft()) return std::nullopt;
    spare(0, [this] { return what_if_.is_allowed() && job_fits(); });
    return Allocation{place(state_.layout(), shape_, nodes_, what_if_.space()).value(), taken_,
                      cost_of(state_, job_, taken_)};
  }

 private:
  struct Clearing {
    Cost cost;
    std::vector<Victim> victims;
  };
  /// What it cost to meet a need when that was last worked out. Taking runs elsewhere seldom changes it.
  struct Quote {
    NodeNeed need;
    Resources space;  ///< On its node, at the time.
    std::optional<Cost> cost;
  };
  struct RunOnNode {
    NodeIndex node{};
    const LiveRun* run = nullptr;
  };

  static NodeIndex node_of(const Quote& quote) { return quote.need.node; }

  void rank(const std::vector<Victim>& stoppable) {
    std::vector<std::pair<Cost, const LiveRun*>> ranked;
    ranked.reserve(stoppable.size());
    for (const Victim& victim : stoppable) ranked.emplace_back(cost_of(state_, job_, {&victim, 1}), victim.run);
    std::ranges::sort(ranked, {}, &std::pair<Cost, const LiveRun*>::first);
    for (const auto& [cost, run] : ranked) {
      cheapest_first_.push_back(run);
      for (const Slice& slice : run->placement) by_node_.push_back({slice.node, run});
    }
    std::ranges::stable_sort(by_node_, {}, &RunOnNode::node);
  }

  [[nodiscard]] bool job_fits() const { return fits(state_.layout(), shape_, nodes_, what_if_.space()); }

  /// A job that only its team's limit or others' lending holds up needs no earmark to follow a run that ends.
  bool take_by_right(const LiveRun& run) {
    if (!take(run)) return false;
    if (taken_.back().right.way != PreemptionRight::Way::follows) return true;
    roll_back(taken_.size() - 1);
    return false;
  }

  bool take(const LiveRun& run) {
    if (what_if_.absent().contains(run.id())) return false;
    const std::optional<PreemptionRight> right = right_to_preempt(state_, job_, run, what_if_.absent());
    if (!right || right->from > horizon_) return false;
    what_if_.remove(run);
    taken_.push_back({&run, *right});
    return true;
  }

  void roll_back(std::size_t mark) {
    for (; taken_.size() > mark; taken_.pop_back()) what_if_.put_back(*taken_.back().run);
  }

  /// Puts back each run taken since `mark` that `enough` can do without, the dearest first.
  template <typename Enough>
  void spare(std::size_t mark, Enough enough) {
    std::vector<Victim> order{taken_.begin() + static_cast<std::ptrdiff_t>(mark), taken_.end()};
    std::ranges::sort(order, std::greater{}, [this](const Victim& one) { return cost_of(state_, job_, {&one, 1}); });
    for (const Victim& victim : order) {
      what_if_.put_back(*victim.run);
      if (enough()) {
        std::erase_if(taken_, [&](const Victim& other) { return other.run == victim.run; });
      } else {
        what_if_.remove(*victim.run);
      }
    }
  }

  bool clear_limits() {
    while (const Account* full = what_if_.over_limit()) {
      const auto helps = [&](const LiveRun* run) {
        return state_.ledger()[run->owner].counts_in(full->index) && take_by_right(*run);
      };
      if (std::ranges::none_of(cheapest_first_, helps)) return false;
    }
    return true;
  }

  /// One run alone may not lower it, so this takes the cheapest until it is gone. What is taken in vain is spared.
  bool clear_overdraft() {
    return what_if_.overdraft() == Gpus{} || std::ranges::any_of(cheapest_first_, [&](const LiveRun* run) {
             return take_by_right(*run) && what_if_.overdraft() == Gpus{};
           });
  }

  /// In the order of the nodes, as `earlier` is.
  std::vector<Quote> quotes_after(std::span<const Quote> earlier) {
    std::vector<Quote> quotes;
    for (const NodeNeed& need : next_needs(state_.layout(), shape_, nodes_, what_if_.space())) {
      Quote& quote = quotes.emplace_back(Quote{need, what_if_.space()[need.node]});
      const auto known = std::ranges::lower_bound(earlier, need.node, {}, node_of);
      if (known != earlier.end() && known->need == need && known->space == quote.space) {
        quote.cost = known->cost;
      } else if (const std::optional<Clearing> clearing = cheapest_clearing(need)) {
        quote.cost = clearing->cost;
      }
    }
    std::ranges::stable_sort(quotes, {}, node_of);
    return quotes;
  }

  bool clear_nodes(std::span<const Quote> earlier) {
    if (job_fits()) return true;
    std::vector<Quote> quotes = quotes_after(earlier);
    std::vector<Quote*> untried;
    for (Quote& quote : quotes) {
      if (quote.cost) untried.push_back(&quote);
    }
    if (!could_fit_with(untried)) return false;
    const std::size_t mark = taken_.size();
    while (!untried.empty()) {
      const auto cheapest =
          std::ranges::min_element(untried, {}, [](const Quote* one) -> const Cost& { return *one->cost; });
      Quote& quote = **cheapest;
      const std::optional<Clearing> clearing = cheapest_clearing(quote.need);
      if (clearing && clearing->cost > *quote.cost) {
        quote.cost = clearing->cost;
        continue;
      }
      untried.erase(cheapest);
      if (!clearing) {
        quote.cost.reset();
        continue;
      }
      for (const Victim& victim : clearing->victims) take(*victim.run);
      if (clear_nodes(quotes)) return true;
      roll_back(mark);
      if (retries_-- <= 0) break;
    }
    return false;
  }

  /// They may fit only once some have made way for others, which no single node shows. What is taken in vain is spared.
  bool clear_for_unlike_members() {
    if (shape_.groups.size() < 2) return false;
    const auto is_of_use = [&](const Slice& slice) { return std::ranges::count(nodes_, slice.node) > 0; };
    return std::ranges::any_of(cheapest_first_, [&](const LiveRun* run) {
      return std::ranges::any_of(run->placement, is_of_use) && take(*run) && job_fits();
    });
  }

  /// A bound that spares most searches which are going to fail.
  [[nodiscard]] bool could_fit_with(const std::vector<Quote*>& quotes) const {
    const auto can_be_cleared = [&](NodeIndex node) {
      return std::ranges::binary_search(quotes, node, {}, [](const Quote* quote) { return quote->need.node; });
    };
    if (shape_.spread == Spread::gang) {
      Space best = what_if_.space();
      for (const Quote* quote : quotes) best[quote->need.node] = state_.layout()[quote->need.node].capacity;
      return fits(state_.layout(), shape_, nodes_, best);
    }
    if (shape_.spread == Spread::equal_parts) {
      const auto has_room = [&, part = shape_.part()](NodeIndex node) { return part.fits_in(what_if_.space()[node]); };
      return std::ssize(quotes) + std::ranges::count_if(nodes_, has_room) >= shape_.parts;
    }
    Gpus whole;
    Gpus largest_other;
    for (const NodeIndex node : nodes_) {
      const Gpus size = state_.layout()[node].capacity.gpus;
      if (what_if_.space()[node].gpus >= size || can_be_cleared(node)) {
        whole += size;
      } else {
        largest_other = std::max(largest_other, size - Gpus{1});
      }
    }
    return whole + largest_other >= shape_.total.gpus;
  }

  /// Tries each run of the node as the first victim, followed by the cheapest that it still takes.
  std::optional<Clearing> cheapest_clearing(const NodeNeed& need) {
    const auto here = std::ranges::equal_range(by_node_, need.node, {}, &RunOnNode::node);
    const auto enough = [&] { return need.resources.fits_in(what_if_.space()[need.node]); };
    Resources at_best = what_if_.space()[need.node];
    for (const RunOnNode& run_here : here) {
      at_best += std::ranges::find(run_here.run->placement, need.node, &Slice::node)->resources;
    }
    if (!need.resources.fits_in(at_best)) return std::nullopt;

    std::optional<Clearing> best;
    const std::size_t mark = taken_.size();
    Gpus last_tried = no_limit;
    for (const RunOnNode& first : here) {
      if (std::exchange(last_tried, first.run->gpus) == first.run->gpus && best) continue;
      if (!take(*first.run)) continue;
      for (auto next = here.begin(); next != here.end() && !enough(); ++next) take(*next->run);
      if (enough()) {
        if (taken_.size() > mark + 1) spare(mark, enough);
        const std::span<const Victim> victims = std::span{taken_}.subspan(mark);
        Cost cost = cost_of(state_, job_, victims);
        cost.left_beside = at_best.gpus - what_if_.space()[need.node].gpus;
        const Gpus size = state_.layout()[need.node].capacity.gpus;
        cost.splits_a_node = need.resources.gpus < size && cost.all >= size;
        if (!best || cost < best->cost) best = {cost, {victims.begin(), victims.end()}};
      }
      roll_back(mark);
    }
    return best;
  }

  const State& state_;
  const Candidate& job_;
  const Shape& shape_;
  Nodes nodes_;
  WhatIf what_if_;
  Time horizon_;
  int retries_;
  std::vector<const LiveRun*> cheapest_first_;
  std::vector<RunOnNode> by_node_;
  std::vector<Victim> taken_;
};

}  // namespace

Space without(const std::vector<Victim>& victims, Space space) {
  for (const Victim& victim : victims) {
    for (const Slice& slice : victim.run->placement) space[slice.node] += slice.resources;
  }
  return space;
}

std::optional<Allocation> choose_victims(const State& state, const Candidate& job, const Shape& shape, Nodes nodes,
                                         WhatIf what_if, const std::vector<Victim>& stoppable, Time horizon) {
  const Space at_best = without(stoppable, what_if.space());
  const std::vector<NodeIndex> useful = nodes_of_use(shape, nodes, at_best);
  if (!fits(state.layout(), shape, useful, at_best)) return std::nullopt;
  return Search{state, job, shape, useful, std::move(what_if), horizon}.run(stoppable);
}

}  // namespace allot::engine
