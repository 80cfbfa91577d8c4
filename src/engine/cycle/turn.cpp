#include "engine/cycle/turn.hpp"

#include <algorithm>
#include <utility>

#include "engine/cycle/claims.hpp"
#include "engine/cycle/earmarks.hpp"
#include "engine/plan/planned_starts.hpp"
#include "engine/preemption/moves.hpp"
#include "engine/quota/eligibility.hpp"

namespace allot::engine {
namespace {

LiveRun new_run(const State& state, const Candidate& job, const Allocation& allocation) {
  const Layout& layout = state.layout();
  Run record{.job = job.entry->id(),
             .attempt = job.entry->runs + 1,
             .team = job.job().request.team,
             .user = job.job().request.user,
             .pool = layout[job.pool()].size.name,
             .parts = parts_of(layout, allocation.placement),
             .tier = std::string{layout.name_of(job.tier)},
             .express = job.express,
             .min_runtime = job.charged() ? job.job().terms.min_runtime : Duration{},
             .debts = debts_to_team(state, job),
             .start = state.now(),
             .best_effort_since = job.charged() ? std::nullopt : std::optional{state.now()}};
  const Gpus reserved = state.ledger()[state.ledger().of_team(job.pool(), job.entry->team)].reserved;
  record.needs_reservation =
      weight_of(layout, job.pool(), allocation.placement) + reserved > guarantee_left_for(state, job, state.now());
  record.debts.backfills = Allocator{state, job}.backfills(allocation);
  // Members that are alike and lie one on each node are placed as equal parts.
  for (Part& part : record.parts) {
    if (part.members.empty() && !job.job().request.members.empty()) part.members = {1};
  }
  return {.record = std::move(record),
          .job = job.entry->job,
          .team = job.entry->team,
          .owner = job.owner->index,
          .placement = allocation.placement,
          .gpus = job.gpus,
          .tier = job.tier,
          .time_left = job.entry->time_left(),
          .safe_age = job.entry->safe_age,
          .save_interval = job.entry->save_interval};
}

void claim(State& state, const Turn& turn, Decisions& decisions) {
  LiveRun claim = new_run(state, turn.job, turn.allocation);
  claim.phase = Phase::claimed;
  for (const auto& [run, right] : turn.allocation.victims) {
    const Outcome outcome = run->minimum_ends() > state.now() ? Outcome::reclaimed : Outcome::preempted;
    state.stop(run->id(), outcome, GaveWay{claim.record.job, right.rule});
    decisions.stops.push_back(run->record);
    claim.victims.push_back(run->id());
  }
  claim.due = due_time(state, claim);
  state.begin(std::move(claim));
}

}  // namespace

std::optional<Turn> turn_of(const State& state, const Candidate& job) {
  if (why_ineligible(state, job)) return std::nullopt;
  if (waits_for_the_plan(state, job)) return turn_in_plan(state, job, state.plan(job.pool())->others, /*due=*/false);
  const Allocator allocator{state, job};
  if (auto allocation = allocator.free_gpus()) return Turn{job, Turn::Move::start, std::move(*allocation)};
  if (job.takes_only_free_gpus) return std::nullopt;
  if (auto allocation = allocator.by_preempting()) return Turn{job, Turn::Move::claim, std::move(*allocation)};
  if (auto moves = allocate_by_moving(state, job))
    return Turn{job, Turn::Move::claim, std::move(moves->allocation), std::move(moves->new_places)};
  if (auto earmark = seek_earmark(state, job)) return Turn{job, Turn::Move::earmark, {}, {std::move(*earmark)}};
  return std::nullopt;
}

std::optional<Turn> turn_in_plan(const State& state, const Candidate& job, const ActivePlan::Bounds& bounds, bool due) {
  std::optional<Allocation> allocation = allocate_by_plan(state, job, bounds, due);
  if (!allocation) return std::nullopt;
  const bool is_free =
      allocation->victims.empty() &&
      WhatIf{state, job, When::now, Allocator{state, job}.binding(state.now())}.has_room_for(allocation->placement);
  return Turn{job, is_free ? Turn::Move::start : Turn::Move::claim, std::move(*allocation)};
}

Grade grade(const State& state, const Turn& turn) {
  if (turn.move != Turn::Move::earmark) {
    Grade of_allocation = grade(state, turn.job, turn.allocation);
    of_allocation.stops_runs |= turn.move == Turn::Move::claim;
    return of_allocation;
  }
  return {.ready = std::max(turn.earmarks.front().until, state.now() + Duration{1})};
}

void take(State& state, const Turn& turn, Decisions& decisions) {
  const PoolIndex pool = turn.job.pool();
  if (turn.move == Turn::Move::rest) {
    state.rest(*turn.job.owner);
    return;
  }
  state.set_stepped_back(*turn.job.owner, turn.move == Turn::Move::step_back);
  if (turn.move == Turn::Move::start)
    decisions.starts.push_back(state.begin(new_run(state, turn.job, turn.allocation)).record);
  if (turn.move == Turn::Move::claim) claim(state, turn, decisions);
  for (const LiveEarmark& earmark : turn.earmarks) {
    for (const NodeIndex node : earmark.nodes) state.stir_earmarks(pool, node);
    state.put(pool, earmark);
  }
  if (turn.move != Turn::Move::step_back) stir_overdrawn_guarantees(state, *turn.job.owner);
}

}  // namespace allot::engine
