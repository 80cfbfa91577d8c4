#include "engine/preemption/consolidation.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "engine/shortcuts/shortlist.hpp"

namespace allot::engine {
namespace {

/// The small runs on one node that the job may preempt by its share.
struct SplitNode {
  std::vector<Victim> victims;
  Resources in_use;
  Gpus of_others;  ///< Held by teams that are not far ahead.
  Time ready;
};

std::map<NodeIndex, SplitNode> split_nodes(const State& state, const Candidate& job) {
  std::map<NodeIndex, SplitNode> nodes;
  std::map<AccountIndex, bool> is_far_ahead;
  const Shortlist stoppable{state, job, never};
  for (const Victim& victim : stoppable.victims()) {
    const LiveRun& run = *victim.run;
    if (victim.right.way == PreemptionRight::Way::follows || victim.right.until < never) continue;
    if (run.placement.size() != 1 || run.gpus >= state.layout()[run.placement[0].node].capacity.gpus) continue;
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

}  // namespace

std::optional<Allocation> with_a_split_node(const State& state, const Candidate& job, Nodes allowed, const Space& space,
                                            Allocation allocation) {
  const auto spare = std::ranges::find_if(allocation.placement, [&](const Slice& slice) {
    const Gpus size = state.layout()[slice.node].capacity.gpus;
    const auto fills_it = [&](const Slice& in_use) {
      return in_use.node == slice.node && in_use.resources.gpus == size;
    };
    return slice.resources.gpus == size && std::ranges::any_of(allocation.victims, [&](const Victim& one) {
             return one.right.rule == PreemptionRule::share && one.right.from > state.now() &&
                    std::ranges::any_of(one.run->placement, fills_it);
           });
  });
  if (spare == allocation.placement.end()) return std::nullopt;

  const std::map<NodeIndex, SplitNode> nodes = split_nodes(state, job);
  const std::pair<const NodeIndex, SplitNode>* best = nullptr;
  for (const auto& entry : nodes) {
    const auto& [index, node] = entry;
    const bool is_mostly_surplus =
        node.of_others < node.in_use.gpus && 4 * node.of_others.count() <= spare->resources.gpus.count();
    const bool will_do =
        is_mostly_surplus && node.ready > state.now() && spare->resources.fits_in(space[index] + node.in_use) &&
        std::ranges::count(allowed, index) > 0 && std::ranges::count(allocation.placement, index, &Slice::node) == 0;
    if (will_do && (best == nullptr || node.ready < best->second.ready)) best = &entry;
  }
  if (best == nullptr) return std::nullopt;
  spare->node = best->first;
  allocation.victims.insert(allocation.victims.end(), best->second.victims.begin(), best->second.victims.end());
  return allocation;
}

}  // namespace allot::engine
