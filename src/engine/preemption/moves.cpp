#include "engine/preemption/moves.hpp"

#include <algorithm>
#include <functional>

namespace allot::engine {
namespace {

void occupy(Space& space, const Placement& placement) {
  for (const Slice& slice : placement) space[slice.node] -= slice.resources;
}

/// Takes from `space` what the run's job will need to start again.
bool rehouse(const State& state, const LiveRun& run, Space& space) {
  const Candidate job = candidate_for(state, state[run.record.job], run.owner);
  for (const Shape& shape : job.entry->choices->shapes) {
    if (shape.pool != job.pool()) continue;
    const std::vector<NodeIndex> open = Allocator{state, job}.open_nodes(shape, claims_due(state));
    if (const std::optional<Placement> placement = place(state.layout(), shape, open, space)) {
      occupy(space, *placement);
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Allocation> allocate_by_moving(const State& state, const Candidate& job) {
  if (!state.layout().moves_runs() || !job.charged()) return std::nullopt;
  Earmarks earmarks;
  for (const LiveEarmark& earmark : state.earmarks(job.pool())) earmarks.push_back(&earmark);
  if (free_counts_beside(state, job.pool(), earmarks, {}).total() < job.gpus) return std::nullopt;

  Candidate mover = job;
  mover.may_move = true;
  std::optional<Allocation> allocation = Allocator{state, mover}.by_preempting();
  const auto is_whole = [&](const Slice& slice) {
    return slice.resources.gpus > Gpus{} && slice.resources.gpus == state.layout()[slice.node].capacity.gpus;
  };
  if (!allocation || std::ranges::none_of(allocation->placement, is_whole)) return std::nullopt;

  WhatIf what_if{state, job, When::soon, earmarks};
  for (const Victim& victim : allocation->victims) what_if.remove(*victim.run);
  Space left = what_if.space();
  occupy(left, allocation->placement);
  std::ranges::stable_sort(allocation->victims, std::greater{}, [](const Victim& victim) { return victim.run->gpus; });
  const auto is_provided_for = [&](const Victim& victim) {
    return victim.right.rule != PreemptionRule::move || rehouse(state, *victim.run, left);
  };
  return std::ranges::all_of(allocation->victims, is_provided_for) ? allocation : std::nullopt;
}

}  // namespace allot::engine
