#include "engine/shortcuts/digest.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <ranges>

#include "engine/preemption/rules.hpp"

namespace allot::engine {
namespace {

/// The most GPUs that the runs hold on any so many nodes.
Gpus in_use_on_best_nodes(const std::vector<const LiveRun*>& runs, std::int64_t count) {
  std::map<NodeIndex, Gpus> by_node;
  for (const LiveRun* run : runs) {
    for (const Slice& slice : run->placement) by_node[slice.node] += slice.resources.gpus;
  }
  std::vector<Gpus> amounts;
  std::ranges::copy(by_node | std::views::values, std::back_inserter(amounts));
  std::ranges::sort(amounts, std::greater{});
  Gpus total;
  for (const Gpus amount : amounts | std::views::take(count)) total += amount;
  return total;
}

Gpus lack_of(const Candidate& job, std::vector<const LiveRun*> ripe) {
  std::erase_if(ripe, [&](const LiveRun* run) {
    return run->job->request.priority >= job.job().request.priority && !overtook(*run, job);
  });
  std::int64_t nodes = 0;
  for (const Shape& shape : job.entry->choices->shapes) nodes = std::max(nodes, shape.most_nodes);
  return job.gpus - in_use_on_best_nodes(ripe, nodes);
}

/// Returns those that are past their minimums.
std::vector<const LiveRun*> digest_runs(const State& state, const Account& leaf, Digest& digest) {
  std::vector<const LiveRun*> ripe;
  for (const Holding& holding : leaf.holdings) {
    if (holding.phase != Phase::running || !holding.preemptible) continue;
    const LiveRun& run = state[holding.run];
    if (!holding.charged || is_borrowing(state, run, leaf.path.size() - 1, {})) digest.on_loan.push_back(holding);
    if (holding.minimum_ends <= state.now()) {
      ripe.push_back(&run);
    } else {
      digest.good_until = std::min(digest.good_until, holding.minimum_ends);
    }
  }
  std::ranges::sort(digest.on_loan, {}, &Holding::minimum_ends);
  return ripe;
}

void digest_jobs(const State& state, const Queue::JobClasses& job_classes, const std::vector<const LiveRun*>& ripe,
                 Digest& digest) {
  const std::optional<Express>& express = state.layout().policy().express;
  for (const auto& [likeness, job_class] : job_classes) {
    const Entry& entry = state[job_class.begin()->job];
    const bool may_be_express = express && !likeness.has_run && likeness.demand.min_runtime <= express->min_runtime;
    digest.has_privileges |= may_be_express || entry.tier > Tier::normal || likeness.demand.replica || entry.backfilled;
    if (entry.tier == Tier::best_effort) {
      digest.has_best_effort = true;
      continue;
    }
    const Candidate job{.entry = &entry, .owner = &state.ledger()[likeness.owner], .gpus = entry.job->gpus()};
    digest.smallest = std::min(digest.smallest, job.gpus);
    digest.lacks = std::min(digest.lacks, ripe.empty() ? job.gpus : lack_of(job, ripe));
    digest.has_stoppable |= !job.is_unstoppable();
    digest.shortest_stay = std::min(digest.shortest_stay, job.stoppable_at(state.now()) - state.now());
  }
}

}  // namespace

const Digest& digest_of(const State& state, const Account& leaf) {
  Digest& digest = state.kept_digest(leaf.index);
  if (state.now() < digest.good_until) return digest;
  digest = {.good_until = state.ledger().next_change()};
  const std::vector<const LiveRun*> ripe = digest_runs(state, leaf, digest);
  const auto& queues = state.queue(leaf.pool).by_leaf();
  if (const auto job_classes = queues.find(leaf.index); job_classes != queues.end())
    digest_jobs(state, job_classes->second, ripe, digest);
  return digest;
}

}  // namespace allot::engine
