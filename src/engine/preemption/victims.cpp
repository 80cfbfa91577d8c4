#include "engine/preemption/victims.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "engine/placement/topology.hpp"
#include "engine/preemption/clearing.hpp"

namespace allot::engine {
namespace {

/// Of each level, so many domains in which the job could lie are compared.
constexpr std::size_t domains_compared = 8;

class Chooser {
 public:
  Chooser(const State& state, const Candidate& job, const Shape& shape, Clearing clearing, Space at_best)
      : state_{state}, job_{job}, shape_{shape}, clearing_{std::move(clearing)}, at_best_{std::move(at_best)} {}

  std::optional<Allocation> choose(Nodes nodes) && {
    const Layout& layout = state_.layout();
    if (shape_.is_on_one_node() || !layout.has_domains()) {
      try_on(nodes, nodes);
    } else if (shape_.segment > 0) {
      return by_segments(nodes);
    } else {
      if (!shape_.within) try_on(nodes, nodes);
      for (std::size_t level = shape_.within.value_or(0); level < layout.levels().size(); ++level) try_domains(nodes, level);
      // For a job that no one domain can hold.
      if (!shape_.within && !is_in_one_domain()) try_on(nodes_in_fewest_domains(nodes), nodes);
    }
    return std::move(best_);
  }

 private:
  [[nodiscard]] bool is_in_one_domain() const { return best_ && spans_.back() == 1; }

  /// Clears some of the nodes. The job may then lie on any, so that no run is stopped only to keep it together.
  bool try_on(Nodes some, Nodes all) {
    if (!clearing_.clear(segment_of(shape_), some)) return false;
    Allocation allocation = clearing_.settle(shape_, all);
    clearing_.roll_back(0);
    std::vector<std::size_t> spans;
    if (!shape_.is_on_one_node()) spans = spans_of(state_.layout(), allocation.placement);
    if (!best_ || std::tie(allocation.cost.harm, spans, allocation.cost.blame) < std::tie(best_->cost.harm, spans_, best_->cost.blame)) {
      best_ = std::move(allocation);
      spans_ = std::move(spans);
    }
    return true;
  }

  void try_domains(Nodes nodes, std::size_t level) {
    if (!shape_.within && best_ && spans_[level] == 1) return;
    std::size_t compared = 0;
    for (const std::vector<NodeIndex>& domain : by_domain(state_.layout(), nodes, level)) {
      if (fits(state_.layout(), shape_, domain, at_best_) && try_on(domain, nodes) && ++compared == domains_compared) return;
    }
  }

  [[nodiscard]] std::vector<NodeIndex> nodes_in_fewest_domains(Nodes nodes) const {
    const Placement together = place(state_.layout(), shape_, nodes, at_best_).value();
    std::vector<NodeIndex> there;
    std::ranges::copy_if(nodes, std::back_inserter(there), [&](NodeIndex node) {
      return std::ranges::any_of(together, [&](const Slice& slice) {
        return state_.layout()[slice.node].domains.back() == state_.layout()[node].domains.back();
      });
    });
    return there;
  }

  /// One segment after another, each where it is cheapest.
  std::optional<Allocation> by_segments(Nodes nodes) {
    const Shape segment = segment_of(shape_);
    Domains domains = by_domain(state_.layout(), nodes, *shape_.within);
    const auto quote = [&](Nodes domain) -> std::optional<Cost> {
      const std::size_t mark = clearing_.taken().size();
      if (!clearing_.clear(segment, domain)) return std::nullopt;
      const Cost cost = cost_of(state_, job_, std::span{clearing_.taken()}.subspan(mark));
      clearing_.roll_back(mark);
      return cost;
    };
    std::vector<std::optional<Cost>> costs;
    std::ranges::transform(domains, std::back_inserter(costs), quote);
    const auto is_cheaper = [](const auto& a, const auto& b) { return a && (!b || *a < *b); };
    for (std::int64_t missing = shape_.parts / shape_.segment; missing > 0;) {
      std::optional<Cost>& cost = *std::ranges::min_element(costs, is_cheaper);
      if (!cost) return std::nullopt;
      std::vector<NodeIndex>& domain = domains[&cost - costs.data()];
      if (clearing_.clear(segment, domain)) {
        const Placement there = place(state_.layout(), segment, domain, clearing_.space()).value();
        std::erase_if(domain, [&](NodeIndex node) { return slice_on(there, node) != nullptr; });
        --missing;
      }
      cost = quote(domain);
    }
    return clearing_.settle(shape_, nodes);
  }

  const State& state_;
  const Candidate& job_;
  const Shape& shape_;
  Clearing clearing_;
  Space at_best_;
  std::optional<Allocation> best_;
  std::vector<std::size_t> spans_;
};

}  // namespace

Space without(const std::vector<Victim>& victims, Space space) {
  for (const Victim& victim : victims) {
    for (const Slice& slice : victim.run->placement) space.give_back(slice);
  }
  return space;
}

std::optional<Allocation> choose_victims(const State& state, const Candidate& job, const Shape& shape, Nodes nodes,
                                         const WhatIf& what_if, const std::vector<Victim>& stoppable, Time horizon) {
  if (nodes.empty()) return std::nullopt;
  // Each node that is drawn can take a part.
  Space at_best = shape.is_on_one_node() ? Space{state.layout().empty_rooms()} : without(stoppable, what_if.space());
  if (!fits(state.layout(), shape, nodes, at_best)) return std::nullopt;
  return Chooser{state, job, shape, Clearing{state, job, what_if, stoppable, horizon}, std::move(at_best)}.choose(nodes);
}

}  // namespace allot::engine
