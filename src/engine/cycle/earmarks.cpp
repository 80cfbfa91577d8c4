#include "engine/cycle/earmarks.hpp"

#include <algorithm>
#include <utility>

#include "engine/plan/planned_starts.hpp"
#include "engine/queue/earmark_rights.hpp"
#include "engine/quota/eligibility.hpp"

namespace allot::engine {
namespace {

using Ground = LiveEarmark::Ground;

/// For jobs that each name their own few nodes.
constexpr std::size_t most_against_starvation = 16;
/// One earmark's change can undo another's, but not for long.
constexpr int most_reviews = 3;
/// Of those for guarantees, in a pool that is crowded with them.
constexpr std::size_t most_at_once = 16;

/// The nodes that other jobs with earmarks against starvation could use, unless this job comes before them.
struct Shunned {
  std::vector<const NodeSet*> sets;
  KindMask whole_kinds = 0;

  Shunned(const State& state, const Candidate& job) {
    const Rank rank = job.rank();
    for (const LiveEarmark& other : state.earmarks(job.pool()).against_starvation()) {
      if (other.job == job.entry->id()) continue;
      const Account& holder = state.ledger()[other.owner];
      const bool gives_way = job.had_earmark ? displaces(state, other.rank, holder, rank, *job.owner)
                                             : !displaces(state, rank, *job.owner, other.rank, holder);
      if (!gives_way) continue;
      for (const Shape& shape : state[state[other.job].choices].shapes) {
        if (shape.pool == job.pool()) whole_kinds |= sets.emplace_back(shape.allowed.get())->whole_kinds();
      }
    }
  }

  [[nodiscard]] bool leave_any_to(const Candidate& job) const {
    return (job.choices->in(job.pool())->kinds & ~whole_kinds) != 0 && sets.size() < most_against_starvation;
  }
  [[nodiscard]] bool contain(NodeIndex node) const {
    return std::ranges::any_of(sets, [&](const NodeSet* set) { return set->contains(node); });
  }
};

Time promised_to(const State& state, const Candidate& job) {
  return state.now() + state.layout()[job.entry->team].reclaim_age;
}

/// Null, unless it is in another pool.
const LiveEarmark* earmark_elsewhere(const State& state, const Candidate& job) {
  if (!job.entry->has_earmark) return nullptr;
  for (const Choices::InPool& there : job.choices->pools) {
    const LiveEarmark* earmark = state.earmark_of(*job.entry, there.pool);
    if (earmark != nullptr) return there.pool == job.pool() ? nullptr : earmark;
  }
  return nullptr;
}

std::optional<LiveEarmark> search_until(const State& state, Candidate job, Time horizon) {
  if (job.guaranteed_levels > 0) {
    const Allocator allocator{state, job};
    if (const std::optional<Allocation> allocation = allocator.by_waiting(std::min(horizon, promised_to(state, job)))) {
      LiveEarmark earmark = allocator.earmark(*allocation);
      earmark.ground = Ground::guarantee;
      return earmark;
    }
  }
  const Shunned shunned{state, job};
  if (!shunned.leave_any_to(job)) return std::nullopt;
  job.shuns = shunned.sets;
  const Allocator allocator{state, job};
  std::optional<Allocation> allocation = allocator.by_waiting(horizon);
  if (!allocation && horizon == never && may_outwait(state, job)) allocation = allocator.by_outwaiting();
  if (!allocation) return std::nullopt;
  return allocator.consolidating_earmark(allocator.least_idle(std::move(*allocation)));
}

/// Whether the job will have its GPUs when the earmark says, and has the right to keep them.
bool holds(const State& state, Candidate job, const LiveEarmark& earmark) {
  if (earmark.until <= state.now()) return false;
  const bool is_by_guarantee = job.guaranteed_levels > 0 && earmark.until <= promised_to(state, job);
  if (is_by_guarantee != (earmark.ground == Ground::guarantee)) return false;
  const Shunned shunned{state, job};
  const auto is_closed = [&](NodeIndex node) {
    const Time start = earmark.until == never ? claims_due(state) : earmark.until + state.layout().longest_grace();
    return (!is_by_guarantee && shunned.contain(node)) || closure_for(state, job, node, start) != nullptr;
  };
  if (std::ranges::any_of(earmark.nodes, is_closed)) return false;

  job.outwaits = earmark.until == never;
  job.stops_at = job.outwaits ? Time::min() : earmark.until;
  WhatIf what_if{state, job, When::soon, heeded_by(state, job)};
  const auto is_still_there = [&](const LiveEarmark::Awaited& awaited) {
    const LiveRun* run = state.find(awaited.run);
    const Slice* slice =
        run != nullptr && run->phase == Phase::running ? slice_on(run->placement, awaited.slice.node) : nullptr;
    return slice != nullptr && awaited.slice.resources.fits_in(what_if.gain(*run, *slice).resources);
  };
  if (!what_if.space().has_room_for(earmark.kept_free) || !std::ranges::all_of(earmark.awaited, is_still_there))
    return false;
  const auto will_give_way = [&](RunId id) {
    const LiveRun* run = state.find(id);
    const auto right = run == nullptr ? std::nullopt : right_to_preempt(state, job, *run, what_if.absent());
    if (right) what_if.remove(*run);
    return right && right->from <= earmark.until;
  };
  return std::ranges::all_of(earmark.victims, will_give_way) && what_if.is_allowed();
}

/// On its own nodes and on those that have room to offer.
std::optional<LiveEarmark> search_nearby(const State& state, Candidate job, const LiveEarmark& old) {
  std::vector<NodeIndex> nodes = old.nodes;
  nodes.insert(nodes.end(), old.freed.begin(), old.freed.end());
  job.only = nodes;
  std::optional<LiveEarmark> earmark = search_until(state, job, never);
  if (!earmark || earmark->until > std::max(old.until, state.now())) return std::nullopt;
  // The job would rather wait for runs elsewhere that lose nothing.
  const auto may_lose_work = [&](RunId run) { return state[run].may_lose_work(); };
  if (earmark->until <= state.now() && std::ranges::any_of(earmark->victims, may_lose_work)) return std::nullopt;
  earmark->made = old.made;
  return earmark;
}

/// Whether a node that has room to offer could take a part of the job by the earmark's time.
bool may_do_better(const State& state, Candidate job, const LiveEarmark& earmark) {
  if (earmark.freed.empty()) return false;
  job.outwaits = earmark.until == never;
  const Gpus part = job.choices->in(job.pool())->smallest_part;
  return std::ranges::any_of(earmark.freed, [&](NodeIndex node) {
    Gpus at_best = state.occupancy().free_soon()[node].gpus();
    for (const RunSlot slot : state.occupancy().runs_on(node)) {
      const std::optional<PreemptionRight> right = right_to_preempt(state, job, state[slot], {});
      if (right && right->from <= earmark.until) at_best += slice_on(state[slot].placement, node)->resources.gpus;
    }
    return at_best >= part;
  });
}

/// The job may have taken what they keep.
void stir_those_ignored(State& state, const Candidate& job, Nodes nodes) {
  for (const NodeIndex node : nodes) {
    for (const LiveEarmark& other : state.earmarks(job.pool()).on(node)) {
      if (!heeds(state, job, other)) state.stir_earmark(job.pool(), other.job);
    }
  }
}

/// Says whether it has changed.
bool review(State& state, PoolIndex pool, const Entry& entry) {
  const LiveEarmark& old = *state.earmark_of(entry, pool);
  if (old.ground == Ground::move) {
    const bool is_given_up = entry.run && state[*entry.run].phase != Phase::stopping;
    if (is_given_up) state.drop_earmark(entry.id());
    return is_given_up;
  }
  const Candidate job = candidate_for(state, entry, old.owner);
  std::optional<LiveEarmark> earmark;
  if (!why_ineligible(state, job) && !waits_for_the_plan(state, job)) {
    const bool is_recent = old.made >= state.ledger().last_tick();
    if (is_recent && !may_do_better(state, job, old) && holds(state, job, old)) {
      state.confirm_earmark(pool, entry.id());
      return false;
    }
    if (is_recent) earmark = search_nearby(state, job, old);
    if (!earmark) earmark = search_until(state, job, never);
  }
  const bool has_changed =
      !earmark || earmark->nodes != old.nodes || earmark->victims != old.victims || earmark->ground != old.ground;
  if (earmark && has_changed) stir_those_ignored(state, job, earmark->nodes);
  earmark ? state.put(pool, std::move(*earmark)) : state.drop_earmark(entry.id());
  return has_changed;
}

}  // namespace

bool may_seek_earmark(const State& state, const Candidate& job) {
  if (!job.charged()) return false;
  if (job.entry->has_earmark) return earmark_elsewhere(state, job) != nullptr && state.earmarks(job.pool()).empty();
  return job.guaranteed_levels > 0 || Shunned{state, job}.leave_any_to(job);
}

std::optional<LiveEarmark> seek_earmark(const State& state, const Candidate& job) {
  if (!may_seek_earmark(state, job)) return std::nullopt;
  const LiveEarmark* other = earmark_elsewhere(state, job);
  if (other == nullptr) return search_until(state, job, never);
  if (other->until <= state.now()) return std::nullopt;
  std::optional<LiveEarmark> earmark = search_until(state, job, other->until - Duration{1});
  return earmark && earmark->until < other->until ? earmark : std::nullopt;
}

bool waits_for_its_earmark(const State& state, const Entry& entry, const Account& owner) {
  const LiveEarmark* earmark = state.earmark_of(entry, owner.pool);
  if (earmark == nullptr || earmark->ground != Ground::guarantee || entry.is_replica()) return false;
  return state.is_resting(owner) || (state.earmarks(owner.pool).is_crowded() && earmark->until > state.now());
}

void stir_overdrawn_guarantees(State& state, const Account& owner) {
  const EarmarkTable& earmarks = state.earmarks(owner.pool);
  if (!earmarks.is_crowded()) return;
  for (std::size_t level = 0; level < owner.path.size(); ++level) {
    const Account& account = state.ledger()[owner.path[level]];
    if (account.charged + earmarks.firm_under(account.index) <= account.guarantee) continue;
    for (const LiveEarmark& earmark : earmarks.under(account.index)) {
      if (earmark.ground != Ground::starvation && earmark.rank.guaranteed_levels == level + 1)
        state.stir_earmark(owner.pool, earmark.job);
    }
  }
}

Reviews review_earmarks(State& state, PoolIndex pool) {
  const EarmarkTable& earmarks = state.earmarks(pool);
  Reviews reviews;
  bool has_changed = true;
  for (int round = 0; round < most_reviews && has_changed && !earmarks.empty(); ++round) {
    std::vector<JobId> jobs;
    for (const LiveEarmark& earmark : earmarks) {
      if (earmarks.is_left_alone(earmark)) continue;
      if (earmark.ground != Ground::move)
        state.rank_earmark(pool, earmark.job, candidate_for(state, state[earmark.job], earmark.owner).rank());
      if (earmarks.is_crowded() && earmark.ground == Ground::guarantee) {
        reviews.are_left |= reviews.in_a_crowd == most_at_once;
        if (reviews.are_left) continue;
        ++reviews.in_a_crowd;
      }
      jobs.push_back(earmark.job);
    }
    has_changed = false;
    for (const JobId job : jobs) has_changed |= review(state, pool, state[job]) && jobs.size() > 1;
    if (reviews.are_left) break;
  }
  return reviews;
}

}  // namespace allot::engine
