#include "engine/cycle/pass.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>

#include "engine/cycle/claims.hpp"
#include "engine/placement/allocator.hpp"
#include "engine/plan/planned_starts.hpp"
#include "engine/preemption/large_jobs.hpp"
#include "engine/preemption/moves.hpp"
#include "engine/queue/queue_order.hpp"
#include "engine/quota/eligibility.hpp"
#include "engine/shortcuts/dead_ends.hpp"
#include "engine/shortcuts/triage.hpp"

namespace allot::engine {
namespace {

enum class Move : std::uint8_t { wait, start, claim, earmark, earmark_by_guarantee };

struct Turn {
  Move move = Move::wait;
  Allocation allocation;
};

/// How good an allocation is for a job that has a choice of pools. The lower is the better.
auto grade(const State& state, const Candidate& job, const Allocation& allocation) {
  const auto is_reserved = [&](const Slice& slice) {
    return state.timeline().is_reserved_for(slice.node, job.entry->team);
  };
  const auto preference = std::ranges::find(job.entry->owners, job.pool(), &std::pair<PoolIndex, AccountIndex>::first);
  return std::tuple{harm(allocation), !std::ranges::all_of(allocation.placement, is_reserved), preference};
}

/// One walk through one pool's queue.
class Pass {
 public:
  /// With `defers`, the walk ends at a job that a later pool would serve better, so that it keeps its place here.
  Pass(State& state, PoolIndex pool, bool defers, Decisions& decisions)
      : state_{state}, pool_{pool}, defers_{defers}, decisions_{decisions} {}

  /// Preempting runs changes fair-share usage and may free more than was needed, so the walk begins again after that.
  void run() {
    Walk walk = Walk::again;
    while (walk == Walk::again) {
      state_.earmarks(pool_).clear();
      walk = keep_guarantee_earmarks();
      if (walk != Walk::done) continue;
      const ActivePlan* plan = state_.plan(pool_);
      walk = plan == nullptr ? walk_the_queue(Turns::all) : follow(*plan);
    }
    std::erase_if(state_.guarantee_earmarks(pool_) = state_.earmarks(pool_), std::not_fn(&LiveEarmark::by_guarantee));
    if (walk == Walk::deferred) return;
    const auto earmark = std::ranges::find(state_.earmarks(pool_), false, &LiveEarmark::by_guarantee);
    state_.last_earmark(pool_) = earmark == state_.earmarks(pool_).end() ? std::nullopt : std::optional{*earmark};
  }

 private:
  enum class Walk : std::uint8_t { done, again, deferred };
  /// Which jobs get a turn in a walk.
  enum class Turns : std::uint8_t { all, before_the_plan, higher_tiers, the_rest };

  /// In a planned pool. The jobs that have a right of their own go first, and those that the plan has no place for go
  /// last.
  Walk follow(const ActivePlan& plan) {
    Walk walk = walk_the_queue(Turns::before_the_plan);
    if (!state_.layout().policy().tiers.empty()) {
      if (walk == Walk::done) walk = walk_the_plan(plan, Turns::higher_tiers, /*due=*/true);
      if (walk == Walk::done) walk = walk_the_queue(Turns::higher_tiers);
    }
    if (walk == Walk::done) walk = walk_the_plan(plan, Turns::all, /*due=*/true);
    if (walk == Walk::done) walk = walk_the_plan(plan, Turns::all, /*due=*/false);
    return walk == Walk::done ? walk_the_queue(Turns::the_rest) : walk;
  }

  static bool is_among(Turns turns, const Candidate& job) {
    if (turns == Turns::all) return true;
    if (goes_before_the_plan(job)) return turns == Turns::before_the_plan;
    return turns == (job.tier > Tier::normal ? Turns::higher_tiers : Turns::the_rest);
  }

  /// A start that breaks a rule, or has no room, is skipped.
  Walk walk_the_plan(const ActivePlan& plan, Turns turns, bool due) {
    for (const ActivePlan::Start& start : plan.starts) {
      const Entry* entry = state_.find(start.job);
      if (plan.is_due(start) != due || entry == nullptr || !entry->is_queued()) continue;
      const auto owner = std::ranges::find(entry->owners, pool_, &std::pair<PoolIndex, AccountIndex>::first);
      if (owner == entry->owners.end()) continue;
      const Candidate job = candidate_for(state_, *entry, owner->second);
      if (!is_among(turns, job) || !job.charged() || has_earmark(job, pool_) || why_ineligible(state_, job)) continue;
      const Turn turn = within(start.bounds, job, due);
      if (turn.move == Move::wait) continue;
      if (defers_ && is_better_off_later(job, turn.allocation)) return Walk::deferred;
      if (make(job, turn) == Walk::again) return Walk::again;
    }
    return Walk::done;
  }

  [[nodiscard]] Turn within(const ActivePlan::Bounds& bounds, const Candidate& job, bool due) const {
    std::optional<Allocation> allocation = allocate_by_plan(state_, job, bounds, due);
    if (!allocation) return {};
    const bool is_free = allocation->victims.empty() &&
                         WhatIf{state_, job, When::now, Allocator{state_, job}.binding(state_.now())}.has_room_for(
                             allocation->placement);
    return {is_free ? Move::start : Move::claim, std::move(*allocation)};
  }

  Walk walk_the_queue(Turns turns) {
    Triage triage{state_, pool_};
    QueueOrder order{state_, pool_, &triage};
    DeadEnds dead_ends;
    while (const std::optional<Candidate> job = order.first()) {
      if (has_earmark(*job, pool_)) {
        order.next();
        continue;
      }
      const Turn turn = is_among(turns, *job) ? choose(*job, dead_ends) : Turn{};
      if (turn.move == Move::wait) {
        order.skip_job_class();
        continue;
      }
      if (defers_ && is_better_off_later(*job, turn.allocation)) return Walk::deferred;
      turn.move == Move::earmark ? order.skip_job_class() : order.next();
      if (make(*job, turn) == Walk::again) return Walk::again;
      order.reorder(*job->owner);
      dead_ends.clear();
    }
    return Walk::done;
  }

  /// A guarantee gives a time, so GPUs that were earmarked for a team's own guarantee stay so, whoever has come since.
  /// Only a job of the same team, which may be the one to get that guarantee, can come before.
  Walk keep_guarantee_earmarks() {
    for (const LiveEarmark& earmark : state_.guarantee_earmarks(pool_)) {
      const Entry* entry = state_.find(earmark.job);
      if (entry == nullptr || !entry->is_queued()) continue;
      const Candidate job = candidate_for(state_, *entry, earmark.owner);
      const std::size_t own_level = state_.layout()[entry->team].lineage.size() - 1;
      const auto comes_before = [&](const Candidate& other) {
        return other.within_guarantee(own_level) && !has_earmark(other, pool_);
      };
      if (!job.within_guarantee(own_level) || std::ranges::any_of(ahead_in_team(state_, job), comes_before)) continue;
      const Turn turn = why_ineligible(state_, job) ? Turn{} : search(job);
      if (turn.move != Move::earmark && make(job, turn) == Walk::again) return Walk::again;
    }
    return Walk::done;
  }

  [[nodiscard]] Turn choose(const Candidate& job, DeadEnds& dead_ends) const {
    if (why_ineligible(state_, job)) return {};
    if (state_.mode() == Mode::plain) return search(job);
    // A key takes a walk through the team's runs, which a job that starts at once can do without.
    std::optional<DeadEnds::Search> key;
    if (!dead_ends.is_empty()) key = DeadEnds::search_of(state_, job);
    if (key && dead_ends.contains(*key)) return {};
    Turn turn = search(job);
    if (turn.move == Move::wait) dead_ends.add(key ? std::move(*key) : DeadEnds::search_of(state_, job));
    return turn;
  }

  [[nodiscard]] Turn search(const Candidate& job) const {
    if (waits_for_the_plan(state_, job)) return within(state_.plan(pool_)->others, job, /*due=*/false);
    const Allocator allocator{state_, job};
    if (auto allocation = allocator.free_gpus()) return {Move::start, std::move(*allocation)};

    if (auto allocation = allocator.by_preempting()) return {Move::claim, std::move(*allocation)};
    if (auto allocation = allocate_by_moving(state_, job)) return {Move::claim, std::move(*allocation)};

    const auto is_earmarked_there = [&](const auto& owner) { return has_earmark(job, owner.first); };
    if (std::ranges::any_of(job.entry->owners, is_earmarked_there)) return {};
    const bool first_to_wait = state_.is_earmark_vacant(pool_);
    if (!first_to_wait && job.guaranteed_levels == 0) return {};
    const Time promised = state_.now() + state_.layout()[job.entry->team].reclaim_age;
    std::optional<Allocation> allocation = allocator.by_waiting(first_to_wait ? never : promised);
    if (!allocation && first_to_wait && may_outwait(state_, job)) allocation = allocator.by_outwaiting();
    if (!allocation) return {};
    if (allocation->cost.ready <= state_.now()) return {Move::claim, std::move(*allocation)};
    if (job.guaranteed_levels > 0 && allocation->cost.ready <= promised)
      return {Move::earmark_by_guarantee, std::move(*allocation)};
    return {Move::earmark, allocator.least_idle(std::move(*allocation))};
  }

  Walk make(const Candidate& job, const Turn& turn) {
    switch (turn.move) {
      case Move::wait:
        break;
      case Move::start:
        decisions_.starts.push_back(state_.begin(new_run(job, turn.allocation)).record);
        break;
      case Move::claim:
        claim(job, turn.allocation);
        return turn.allocation.victims.empty() ? Walk::done : Walk::again;
      case Move::earmark:
        state_.earmarks(pool_).push_back(Allocator{state_, job}.consolidating_earmark(turn.allocation));
        break;
      case Move::earmark_by_guarantee:
        state_.earmarks(pool_).push_back(Allocator{state_, job}.earmark(turn.allocation));
        state_.earmarks(pool_).back().by_guarantee = true;
        break;
    }
    return Walk::done;
  }

  void claim(const Candidate& job, const Allocation& allocation) {
    LiveRun claim = new_run(job, allocation);
    claim.phase = Phase::claimed;
    for (const auto& [run, right] : allocation.victims) {
      const Outcome outcome = run->minimum_ends() > state_.now() ? Outcome::reclaimed : Outcome::preempted;
      state_.stop(run->id(), outcome, GaveWay{job.entry->id(), right.rule});
      decisions_.stops.push_back(run->record);
      claim.victims.push_back(run->id());
    }
    claim.due = due_time(state_, claim);
    decisions_.wake = std::min(decisions_.wake, claim.due + patience);
    state_.begin(std::move(claim));
  }

  [[nodiscard]] LiveRun new_run(const Candidate& job, const Allocation& allocation) const {
    const Layout& layout = state_.layout();
    Run record{.job = job.entry->id(),
               .attempt = job.entry->runs + 1,
               .team = job.job().request.team,
               .user = job.job().request.user,
               .pool = layout[pool_].size.name,
               .parts = parts_of(layout, allocation.placement),
               .tier = std::string{layout.name_of(job.tier)},
               .express = job.express,
               .min_runtime = job.charged() ? job.job().terms.min_runtime : Duration{},
               .debts = debts_to_team(state_, job),
               .start = state_.now(),
               .best_effort_since = job.charged() ? std::nullopt : std::optional{state_.now()}};
    record.needs_reservation = lacks_guarantee(state_, job, state_.now()).has_value();
    record.debts.backfills = Allocator{state_, job}.backfills(allocation);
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

  [[nodiscard]] bool has_earmark(const Candidate& job, PoolIndex pool) const {
    return std::ranges::count(state_.earmarks(pool), job.entry->id(), &LiveEarmark::job) > 0;
  }

  [[nodiscard]] bool is_better_off_later(const Candidate& job, const Allocation& here) const {
    return std::ranges::any_of(job.entry->owners, [&](const auto& owner) {
      if (owner.first <= pool_) return false;
      const Candidate there = candidate_for(state_, *job.entry, owner.second);
      const std::optional<Allocation> allocation = Allocator{state_, there}.without_waiting();
      return allocation && grade(state_, there, *allocation) < grade(state_, job, here);
    });
  }

  State& state_;
  PoolIndex pool_;
  bool defers_;
  Decisions& decisions_;
};

}  // namespace

void schedule_queues(State& state, Decisions& decisions) {
  const auto round = [&](bool defers) {
    const std::size_t before = state.runs().size();
    for (const PoolInfo& pool : state.layout().pools()) Pass{state, pool.index, defers, decisions}.run();
    return state.runs().size() > before;
  };
  while (state.layout().pools().size() > 1 && round(/*defers=*/true)) {
  }
  // A start changes fair-share usage and rights, which may help a job that has had its turn.
  while (round(/*defers=*/false) && state.has_queued_jobs()) {
  }
}

}  // namespace allot::engine
