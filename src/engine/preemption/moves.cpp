#include "engine/preemption/moves.hpp"

#include <algorithm>
#include <functional>

#include "engine/placement/placement.hpp"

namespace allot::engine {
namespace {

/// Takes from `space` what the run's job will need to start again.
std::optional<LiveEarmark> rehouse(const State& state, const LiveRun& run, Space& space) {
  const Candidate job = plain_candidate(state, state[run.record.job], run.owner);
  const auto stays_under_limit = [&](AccountIndex index) {
    return state.ledger()[index].committed <= state.ledger().lowest_limit(state.ledger()[index], claims_due(state));
  };
  if (!job.job().is_ready() || job.choices->in(job.pool()) == nullptr || run.time_limit_ends() <= claims_due(state) ||
      !std::ranges::all_of(job.owner->counted_in, stays_under_limit))
    return std::nullopt;
  for (const Shape& shape : job.shapes()) {
    const Site site{&state, &job, shape, claims_due(state)};
    if (std::optional<Placement> placement = place(state.layout(), shape, free_nodes(site, space), space)) {
      space.take(*placement);
      return LiveEarmark{.job = run.record.job,
                         .owner = run.owner,
                         .gpus = run.gpus,
                         .rank = job.rank(),
                         .ground = LiveEarmark::Ground::move,
                         .until = state.now(),
                         .made = state.now(),
                         .kept_free = *placement,
                         .nodes = {placement->front().node}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Moves> allocate_by_moving(const State& state, const Candidate& job) {
  if (job.guaranteed_levels == 0) return std::nullopt;
  Earmarks others;
  Gpus free = state.occupancy().free_soon(job.pool()).total();
  for (const LiveEarmark& earmark : state.earmarks(job.pool())) {
    if (earmark.job == job.entry->id()) continue;
    others.push_back(&earmark);
    for (const Slice& kept : earmark.kept_free) free -= kept.resources.gpus;
  }
  if (free < job.gpus) return std::nullopt;

  Candidate mover = job;
  mover.may_move = true;
  std::optional<Allocation> allocation = Allocator{state, mover}.by_preempting();
  if (!allocation) return std::nullopt;

  // A run needs GPUs that are free already, and that the job will not take.
  Space left = WhatIf{state, job, When::now, others}.space();
  for (const Slice& slice : allocation->placement) left.edit(slice.node).free.gpus = Gpus{-1};
  std::vector<Victim> largest_first = allocation->victims;
  std::ranges::stable_sort(largest_first, std::greater{}, [](const Victim& victim) { return victim.run->gpus; });
  Moves moves{std::move(*allocation)};
  for (const auto& [run, right] : largest_first) {
    if (right.rule != PreemptionRule::move) continue;
    std::optional<LiveEarmark> new_place = rehouse(state, *run, left);
    if (!new_place) return std::nullopt;
    moves.new_places.push_back(std::move(*new_place));
  }
  return moves;
}

}  // namespace allot::engine
