#include "engine/preemption/clearing.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

namespace allot::engine {
namespace {

/// How many other choices of node a guarantee tries when its first leads nowhere.
constexpr int guarantee_retries = 64;

constexpr auto node_of_quote = [](const auto& quote) { return quote.need.node; };

}  // namespace

Clearing::Clearing(const State& state, const Candidate& job, WhatIf what_if, const std::vector<Victim>& stoppable,
                   Time horizon)
    : state_{state}, job_{job}, what_if_{std::move(what_if)}, horizon_{horizon} {
  std::vector<std::size_t> order;
  costs_.reserve(stoppable.size());
  order.reserve(stoppable.size());
  for (const Victim& victim : stoppable) {
    order.push_back(costs_.size());
    costs_.push_back(cost_of(state_, job_, {&victim, 1}));
  }
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return costs_[a] < costs_[b]; });
  cheapest_first_.reserve(order.size());
  by_node_.reserve(order.size());
  for (const std::size_t place : order) {
    const LiveRun* run = cheapest_first_.emplace_back(stoppable[place].run);
    for (const Slice& slice : run->placement) by_node_.push_back({slice.node, run, place});
  }
  std::ranges::stable_sort(by_node_, {}, &RunOnNode::node);
}

bool Clearing::clear(const Shape& shape, Nodes nodes) {
  const std::size_t mark = taken_.size();
  retries_ = job_.guaranteed_levels > 0 ? guarantee_retries : 0;
  // A lender's own run that has gone leaves more of its guarantee unused, so the overdraft is cleared twice.
  const bool is_clear = clear_limits() && clear_overdraft() &&
                        (clear_nodes(shape, nodes, {}) || clear_for_unlike_members(shape, nodes)) && clear_overdraft();
  if (!is_clear) roll_back(mark);
  return is_clear;
}

Allocation Clearing::settle(const Shape& shape, Nodes nodes) {
  spare(0, [&] { return what_if_.is_allowed() && fits(state_.layout(), shape, nodes, space()); });
  return {place(state_.layout(), shape, nodes, space()).value(), taken_, cost_of(state_, job_, taken_),
          shape.preference};
}

bool Clearing::take(const LiveRun& run) {
  if (what_if_.absent().contains(run.id())) return false;
  const std::optional<PreemptionRight> right = right_to_preempt(state_, job_, run, what_if_.absent());
  if (!right || right->from > horizon_) return false;
  what_if_.remove(run);
  taken_.push_back({&run, *right});
  return true;
}

/// A job that only its team's limit or others' lending holds up needs no earmark to follow a run that ends.
bool Clearing::take_by_right(const LiveRun& run) {
  if (!take(run)) return false;
  const PreemptionRight& right = taken_.back().right;
  if (right.way != PreemptionRight::Way::follows && right.rule != PreemptionRule::move) return true;
  roll_back(taken_.size() - 1);
  return false;
}

void Clearing::roll_back(std::size_t mark) {
  for (; taken_.size() > mark; taken_.pop_back()) what_if_.put_back(*taken_.back().run);
}

/// Puts back each run taken since `mark` that `enough` can do without, the dearest first.
template <typename Enough>
void Clearing::spare(std::size_t mark, Enough enough) {
  std::vector<std::pair<Cost, const LiveRun*>> order;
  for (const Victim& victim : std::span{taken_}.subspan(mark))
    order.emplace_back(cost_of(state_, job_, {&victim, 1}), victim.run);
  std::ranges::sort(order, std::greater{}, &std::pair<Cost, const LiveRun*>::first);
  for (const auto& [cost, run] : order) {
    what_if_.put_back(*run);
    if (enough()) {
      taken_.erase(std::ranges::find(taken_, run, &Victim::run));
    } else {
      what_if_.remove(*run);
    }
  }
}

bool Clearing::clear_limits() {
  while (const Account* full = what_if_.over_limit()) {
    const auto helps = [&](const LiveRun* run) {
      return state_.ledger()[run->owner].counts_in(full->index) && take_by_right(*run);
    };
    if (std::ranges::none_of(cheapest_first_, helps)) return false;
  }
  return true;
}

/// One run alone may not lower it, so this takes the cheapest until it is gone. What is taken in vain is spared.
bool Clearing::clear_overdraft() {
  return what_if_.overdraft() == Gpus{} || std::ranges::any_of(cheapest_first_, [&](const LiveRun* run) {
           return take_by_right(*run) && what_if_.overdraft() == Gpus{};
         });
}

/// In the order of the nodes, as `earlier` is.
std::vector<Clearing::Quote> Clearing::quotes_after(const Shape& shape, Nodes nodes, std::span<const Quote> earlier) {
  std::vector<Quote> quotes;
  std::vector<NodeNeed> needs = next_needs(state_.layout(), shape, nodes, space());
  std::ranges::stable_sort(needs, {}, &NodeNeed::node);
  quotes.reserve(needs.size());
  for (const NodeNeed& need : needs) {
    Quote& quote = quotes.emplace_back(Quote{need, space()[need.node].free});
    const auto known = std::ranges::lower_bound(earlier, need.node, {}, node_of_quote);
    if (known != earlier.end() && known->need == need && known->free == quote.free) {
      quote.cost = known->cost;
    } else if (const Cost* least = cost_if_one_will_do(need)) {
      quote.cost = *least;
    } else if (const std::optional<Choice> choice = cheapest_choice(need)) {
      quote.cost = choice->cost;
    }
  }
  return quotes;
}

/// That of the node's cheapest run, if that frees enough GPUs. No choice there costs less.
const Cost* Clearing::cost_if_one_will_do(const NodeNeed& need) const {
  const auto cheapest = std::ranges::lower_bound(by_node_, need.node, {}, &RunOnNode::node);
  if (cheapest == by_node_.end() || cheapest->node != need.node) return nullptr;
  const Gpus freed = slice_on(cheapest->run->placement, need.node)->resources.gpus;
  return space()[need.node].gpus() + freed >= need.resources.gpus ? &costs_[cheapest->place] : nullptr;
}

bool Clearing::clear_nodes(const Shape& shape, Nodes nodes, std::span<const Quote> earlier) {
  if (fits(state_.layout(), shape, nodes, space())) return true;
  std::vector<Quote> quotes = quotes_after(shape, nodes, earlier);
  std::vector<Quote*> untried;
  for (Quote& quote : quotes) {
    if (quote.cost) untried.push_back(&quote);
  }
  if (!could_fit_with(shape, nodes, untried)) return false;
  const std::size_t mark = taken_.size();
  while (!untried.empty()) {
    const auto cheapest =
        std::ranges::min_element(untried, {}, [](const Quote* one) -> const Cost& { return *one->cost; });
    Quote& quote = **cheapest;
    const std::optional<Choice> choice = cheapest_choice(quote.need);
    if (choice && choice->cost > *quote.cost) {
      quote.cost = choice->cost;
      continue;
    }
    untried.erase(cheapest);
    if (!choice) {
      quote.cost.reset();
      continue;
    }
    for (const LiveRun* run : choice->runs) take(*run);
    if (clear_nodes(shape, nodes, quotes)) return true;
    roll_back(mark);
    if (retries_-- <= 0) break;
  }
  return false;
}

/// They may fit only once some have made way for others, which no single node shows. What is taken in vain is spared.
bool Clearing::clear_for_unlike_members(const Shape& shape, Nodes nodes) {
  if (shape.groups.size() < 2) return false;
  const auto is_of_use = [&](const Slice& slice) { return std::ranges::count(nodes, slice.node) > 0; };
  return std::ranges::any_of(cheapest_first_, [&](const LiveRun* run) {
    return std::ranges::any_of(run->placement, is_of_use) && take(*run) && fits(state_.layout(), shape, nodes, space());
  });
}

/// A bound that spares most searches which are going to fail.
bool Clearing::could_fit_with(const Shape& shape, Nodes nodes, const std::vector<Quote*>& quotes) const {
  if (shape.is_on_one_node() || quotes.empty()) return !quotes.empty();
  const auto can_be_cleared = [&](NodeIndex node) {
    return std::ranges::binary_search(quotes, node, {}, [](const Quote* quote) { return quote->need.node; });
  };
  if (shape.spread == Spread::gang) {
    Space best = space();
    for (const Quote* quote : quotes) best.edit(quote->need.node) = {state_.layout()[quote->need.node].capacity};
    return fits(state_.layout(), shape, nodes, best);
  }
  if (shape.spread == Spread::equal_parts) {
    const auto has_room = [&, part = shape.part()](NodeIndex node) { return space()[node].fits(part); };
    return std::ssize(quotes) + std::ranges::count_if(nodes, has_room) >= shape.parts;
  }
  Gpus whole;
  Gpus largest_other;
  for (const NodeIndex node : nodes) {
    const Gpus size = state_.layout()[node].capacity.gpus;
    if (space()[node].free.gpus >= size || can_be_cleared(node)) {
      whole += size;
    } else {
      largest_other = std::max(largest_other, size - 1_gpus);
    }
  }
  return whole + largest_other >= shape.total.gpus;
}

/// A fraction alone frees little, so those on the same GPU follow it.
void Clearing::take_for(const NodeNeed& need, const LiveRun& run, std::span<const RunOnNode> here) {
  if (!take(run) || !run.gpus.is_fraction()) return;
  for (const RunOnNode& other : here) {
    if (space()[need.node].fits(need.resources)) return;
    if (other.run->placement.front().gpu == run.placement.front().gpu) take(*other.run);
  }
}

/// Tries each run of the node as the first victim, followed by the cheapest that it still takes.
std::optional<Clearing::Choice> Clearing::cheapest_choice(const NodeNeed& need) {
  const std::span<const RunOnNode> here{std::ranges::equal_range(by_node_, need.node, {}, &RunOnNode::node)};
  const auto enough = [&] { return space()[need.node].fits(need.resources); };
  Gpus at_best = space()[need.node].gpus();
  for (const RunOnNode& one : here) at_best += slice_on(one.run->placement, need.node)->resources.gpus;
  if (at_best < need.resources.gpus) return std::nullopt;

  std::optional<Choice> best;
  const std::size_t mark = taken_.size();
  const LiveRun* last_tried = nullptr;
  for (const RunOnNode& first : here) {
    const auto is_alike = [&](const LiveRun& other) {
      return other.weight == first.run->weight && other.placement.front().gpu == first.run->placement.front().gpu;
    };
    if (best && (is_alike(*last_tried) || best->runs.size() == here.size())) continue;
    last_tried = first.run;
    take_for(need, *first.run, here);
    if (taken_.size() == mark) continue;
    for (auto next = here.begin(); next != here.end() && !enough(); ++next) take_for(need, *next->run, here);
    if (enough()) {
      // With no GPU to spare, each run that gives any is needed. One that an earmark awaits gives none.
      const auto has_gpus = [&](const Victim& one) {
        return what_if_.gain(*one.run, *slice_on(one.run->placement, need.node)).resources.gpus > Gpus{};
      };
      const bool is_tight = space()[need.node].gpus() == need.resources.gpus &&
                            std::ranges::all_of(std::span{taken_}.subspan(mark), has_gpus);
      if (taken_.size() > mark + 1 && !is_tight) spare(mark, enough);
      const std::span<const Victim> victims = std::span{taken_}.subspan(mark);
      if (const Cost cost = cost_of(state_, job_, victims); !best || cost < best->cost) {
        const auto runs = victims | std::views::transform(&Victim::run);
        best = {cost, {runs.begin(), runs.end()}};
      }
    }
    roll_back(mark);
  }
  return best;
}

}  // namespace allot::engine
