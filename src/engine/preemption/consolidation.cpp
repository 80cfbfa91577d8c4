#include "engine/preemption/consolidation.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace allot::engine {
namespace {

/// The small runs on one node that the job may preempt by its share.
struct SplitNode {
  std::vector<Victim> victims;
  Resources in_use;
  Gpus of_others;  ///< Held by teams that are not far ahead.
  Time ready;
};

std::map<NodeIndex, SplitNode> split_nodes(const State& state, const Candidate& job,
                                           const std::vector<Victim>& stoppable) {
  std::map<NodeIndex, SplitNode> nodes;
  std::map<AccountIndex, bool> is_far_ahead;
  for (const Victim& victim : stoppable) {
    const LiveRun& run = *victim.run;
    if (victim.right.way == PreemptionRight::Way::follows || victim.right.until < never) continue;
    if (run.gpus.is_fraction() || run.placement.size() != 1 ||
        run.gpus >= state.layout()[run.placement[0].node].capacity.gpus)
      continue;
    const Account& owner = state.ledger()[run.owner];
    const Account& branch =
        state.ledger()[owner.path[std::min(parting_level(*job.owner, owner), owner.path.size() - 1)]];
    const auto [verdict, is_new] = is_far_ahead.try_emplace(branch.index);
    if (is_new) verdict->second = state.shares().is_far_ahead(state.ledger(), branch, /*lead=*/one / 50);
    SplitNode& node = nodes[run.placement[0].node];
    node.victims.push_back(victim);
    node.in_use += run.placement[0].resources;
    node.ready = std::max(node.ready, victim.right.from);
    if (!verdict->second) node.of_others += run.gpus;
  }
  return nodes;
}

bool can_be_swapped(const State& state, const Allocation& allocation, const Slice& slice) {
  const Gpus size = state.layout()[slice.node].capacity.gpus;
  return slice.resources.gpus == size && std::ranges::any_of(allocation.victims, [&](const Victim& one) {
           const Slice* in_use = slice_on(one.run->placement, slice.node);
           return one.right.rule == PreemptionRule::share && one.right.from > state.now() && in_use != nullptr &&
                  in_use->resources.gpus == size;
         });
}

}  // namespace

bool has_a_node_to_swap(const State& state, const Allocation& allocation) {
  return std::ranges::any_of(allocation.placement,
                             [&](const Slice& slice) { return can_be_swapped(state, allocation, slice); });
}

std::optional<Allocation> with_a_split_node(const State& state, const Candidate& job, const Draw& draw,
                                            const Space& space, Allocation allocation) {
  const auto spare = std::ranges::find_if(allocation.placement,
                                          [&](const Slice& slice) { return can_be_swapped(state, allocation, slice); });
  if (spare == allocation.placement.end()) return std::nullopt;

  const std::map<NodeIndex, SplitNode> nodes = split_nodes(state, job, draw.victims);
  const std::pair<const NodeIndex, SplitNode>* best = nullptr;
  for (const auto& entry : nodes) {
    const auto& [index, node] = entry;
    const bool is_mostly_surplus = node.of_others < node.in_use.gpus && 4 * node.of_others <= spare->resources.gpus;
    const bool will_do =
        is_mostly_surplus && node.ready > state.now() && spare->resources.fits_in(space[index].free + node.in_use) &&
        std::ranges::count(draw.nodes, index) > 0 && std::ranges::count(allocation.placement, index, &Slice::node) == 0;
    if (will_do && (best == nullptr || node.ready < best->second.ready)) best = &entry;
  }
  if (best == nullptr) return std::nullopt;
  spare->node = best->first;
  std::ranges::sort(allocation.placement, {}, &Slice::node);
  allocation.victims.insert(allocation.victims.end(), best->second.victims.begin(), best->second.victims.end());
  return allocation;
}

}  // namespace allot::engine
