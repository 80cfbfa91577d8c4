#include "engine/pass.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>

#include "engine/claims.hpp"
#include "engine/dead_ends.hpp"
#include "engine/gates.hpp"
#include "engine/line.hpp"
#include "engine/moves.hpp"
#include "engine/planned.hpp"
#include "engine/room.hpp"
#include "engine/starvation.hpp"
#include "engine/triage.hpp"

namespace allot::engine {
namespace {

enum class Move : std::uint8_t { wait, start, claim, hold, hold_by_guarantee };

struct Turn {
  Move move = Move::wait;
  Room room;
};

/// How good a room is for a job that has a choice of pools. The lower is the better.
auto grade(const State& state, const Contender& job, const Room& room) {
  const auto is_reserved = [&](const Slice& slice) {
    return state.timeline().is_reserved_for(slice.node, job.entry->team);
  };
  const auto preference = std::ranges::find(job.entry->owners, job.pool(), &std::pair<PoolIndex, AccountIndex>::first);
  return std::tuple{harm(room), !std::ranges::all_of(room.placement, is_reserved), preference};
}

/// One walk through one pool's line.
class Pass {
 public:
  /// With `defers`, the walk ends at a job that a later pool would serve better, so that it keeps its place here.
  Pass(State& state, PoolIndex pool, bool defers, Decisions& decisions)
      : state_{state}, pool_{pool}, defers_{defers}, decisions_{decisions} {}

  /// Stopping runs changes the standings and may free more than was needed, so the walk begins again after that.
  void run() {
    Walk walk = Walk::again;
    while (walk == Walk::again) {
      state_.holds(pool_).clear();
      walk = keep_promises();
      if (walk != Walk::done) continue;
      const Guidance* plan = state_.plan(pool_);
      walk = plan == nullptr ? walk_the_line(Turns::all) : follow(*plan);
    }
    std::erase_if(state_.guarantee_holds(pool_) = state_.holds(pool_), std::not_fn(&Hold::by_guarantee));
    if (walk == Walk::deferred) return;
    const auto hold = std::ranges::find(state_.holds(pool_), false, &Hold::by_guarantee);
    state_.last_hold(pool_) = hold == state_.holds(pool_).end() ? std::nullopt : std::optional{*hold};
  }

 private:
  enum class Walk : std::uint8_t { done, again, deferred };
  /// Which jobs get a turn in a walk.
  enum class Turns : std::uint8_t { all, before_the_plan, higher_tiers, the_rest };

  /// Promise 19. The jobs that have a promise of their own go first, and those that the plan has no place for go last.
  Walk follow(const Guidance& plan) {
    Walk walk = walk_the_line(Turns::before_the_plan);
    if (!state_.layout().policy().tiers.empty()) {
      if (walk == Walk::done) walk = walk_the_plan(plan, Turns::higher_tiers, /*due=*/true);
      if (walk == Walk::done) walk = walk_the_line(Turns::higher_tiers);
    }
    if (walk == Walk::done) walk = walk_the_plan(plan, Turns::all, /*due=*/true);
    if (walk == Walk::done) walk = walk_the_plan(plan, Turns::all, /*due=*/false);
    return walk == Walk::done ? walk_the_line(Turns::the_rest) : walk;
  }

  static bool is_among(Turns turns, const Contender& job) {
    if (turns == Turns::all) return true;
    if (goes_before_the_plan(job)) return turns == Turns::before_the_plan;
    return turns == (job.tier > Tier::normal ? Turns::higher_tiers : Turns::the_rest);
  }

  /// A start that breaks a rule, or has no room, is skipped.
  Walk walk_the_plan(const Guidance& plan, Turns turns, bool due) {
    for (const Guidance::Start& start : plan.starts) {
      const Entry* entry = state_.find(start.job);
      if (plan.is_due(start) != due || entry == nullptr || !entry->in_line()) continue;
      const auto owner = std::ranges::find(entry->owners, pool_, &std::pair<PoolIndex, AccountIndex>::first);
      if (owner == entry->owners.end()) continue;
      const Contender job = contender(state_, *entry, owner->second);
      if (!is_among(turns, job) || !job.charged() || has_hold(job, pool_) || closed_gate(state_, job)) continue;
      const Turn turn = within(start.bounds, job, due);
      if (turn.move == Move::wait) continue;
      if (defers_ && is_better_off_later(job, turn.room)) return Walk::deferred;
      if (make(job, turn) == Walk::again) return Walk::again;
    }
    return Walk::done;
  }

  [[nodiscard]] Turn within(const Guidance::Bounds& bounds, const Contender& job, bool due) const {
    std::optional<Room> room = room_by_plan(state_, job, bounds, due);
    if (!room) return {};
    const bool is_free =
        room->victims.empty() &&
        WhatIf{state_, job, When::now, Finder{state_, job}.binding(state_.now())}.has_room_for(room->placement);
    return {is_free ? Move::start : Move::claim, std::move(*room)};
  }

  Walk walk_the_line(Turns turns) {
    Triage triage{state_, pool_};
    Line line{state_, pool_, &triage};
    DeadEnds dead_ends;
    while (const std::optional<Contender> job = line.first()) {
      if (has_hold(*job, pool_)) {
        line.next();
        continue;
      }
      const Turn turn = is_among(turns, *job) ? choose(*job, dead_ends) : Turn{};
      if (turn.move == Move::wait) {
        line.skip_lane();
        continue;
      }
      if (defers_ && is_better_off_later(*job, turn.room)) return Walk::deferred;
      turn.move == Move::hold ? line.skip_lane() : line.next();
      if (make(*job, turn) == Walk::again) return Walk::again;
      line.reorder(*job->owner);
      dead_ends.clear();
    }
    return Walk::done;
  }

  /// Promise 5 gives a time, so GPUs that were held for a team's own guarantee stay so, whoever has come since.
  /// Only a job of the same team, which may be the one to get that guarantee, can come before.
  Walk keep_promises() {
    for (const Hold& hold : state_.guarantee_holds(pool_)) {
      const Entry* entry = state_.find(hold.job);
      if (entry == nullptr || !entry->in_line()) continue;
      const Contender job = contender(state_, *entry, hold.owner);
      const std::size_t own_level = state_.layout()[entry->team].lineage.size() - 1;
      const auto comes_before = [&](const Contender& other) {
        return other.within_guarantee(own_level) && !has_hold(other, pool_);
      };
      if (!job.within_guarantee(own_level) || std::ranges::any_of(ahead_in_team(state_, job), comes_before)) continue;
      const Turn turn = closed_gate(state_, job) ? Turn{} : search(job);
      if (turn.move != Move::hold && make(job, turn) == Walk::again) return Walk::again;
    }
    return Walk::done;
  }

  [[nodiscard]] Turn choose(const Contender& job, DeadEnds& dead_ends) const {
    if (closed_gate(state_, job)) return {};
    if (state_.mode() == Mode::plain) return search(job);
    // A key takes a walk through the team's runs, which a job that starts at once can do without.
    std::optional<DeadEnds::Search> key;
    if (!dead_ends.is_empty()) key = DeadEnds::search_of(state_, job);
    if (key && dead_ends.contains(*key)) return {};
    Turn turn = search(job);
    if (turn.move == Move::wait) dead_ends.add(key ? std::move(*key) : DeadEnds::search_of(state_, job));
    return turn;
  }

  [[nodiscard]] Turn search(const Contender& job) const {
    if (waits_for_the_plan(state_, job)) return within(state_.plan(pool_)->others, job, /*due=*/false);
    const Finder finder{state_, job};
    if (auto room = finder.free_gpus()) return {Move::start, std::move(*room)};

    if (auto room = finder.by_stopping()) return {Move::claim, std::move(*room)};
    if (auto room = room_by_moving(state_, job)) return {Move::claim, std::move(*room)};

    const auto holds_there = [&](const auto& owner) { return has_hold(job, owner.first); };
    if (std::ranges::any_of(job.entry->owners, holds_there)) return {};
    const bool first_to_wait = state_.is_hold_vacant(pool_);
    if (!first_to_wait && job.guaranteed_levels == 0) return {};
    const Time promised = state_.now() + state_.layout()[job.entry->team].reclaim_age;
    std::optional<Room> room = finder.by_waiting(first_to_wait ? never : promised);
    if (!room && first_to_wait && may_outwait(state_, job)) room = finder.by_outwaiting();
    if (!room) return {};
    if (room->cost.ready <= state_.now()) return {Move::claim, std::move(*room)};
    if (job.guaranteed_levels > 0 && room->cost.ready <= promised) return {Move::hold_by_guarantee, std::move(*room)};
    return {Move::hold, finder.least_idle(std::move(*room))};
  }

  Walk make(const Contender& job, const Turn& turn) {
    switch (turn.move) {
      case Move::wait:
        break;
      case Move::start:
        decisions_.starts.push_back(state_.begin(new_run(job, turn.room)).record);
        break;
      case Move::claim:
        claim(job, turn.room);
        return turn.room.victims.empty() ? Walk::done : Walk::again;
      case Move::hold:
        state_.holds(pool_).push_back(Finder{state_, job}.gathering_hold(turn.room));
        break;
      case Move::hold_by_guarantee:
        state_.holds(pool_).push_back(Finder{state_, job}.hold(turn.room));
        state_.holds(pool_).back().by_guarantee = true;
        break;
    }
    return Walk::done;
  }

  void claim(const Contender& job, const Room& room) {
    LiveRun claim = new_run(job, room);
    claim.phase = Phase::claimed;
    for (const auto& [run, right] : room.victims) {
      const Outcome outcome = run->minimum_ends() > state_.now() ? Outcome::reclaimed : Outcome::preempted;
      state_.stop(run->id(), outcome, GaveWay{job.entry->id(), right.rule});
      decisions_.stops.push_back(run->record);
      claim.victims.push_back(run->id());
    }
    claim.due = due_time(state_, claim);
    decisions_.wake = std::min(decisions_.wake, claim.due + patience);
    state_.begin(std::move(claim));
  }

  [[nodiscard]] LiveRun new_run(const Contender& job, const Room& room) const {
    const Layout& layout = state_.layout();
    Run record{.job = job.entry->id(),
               .attempt = job.entry->runs + 1,
               .team = job.job().request.team,
               .user = job.job().request.user,
               .pool = layout[pool_].size.name,
               .parts = parts_of(layout, room.placement),
               .tier = std::string{layout.name_of(job.tier)},
               .express = job.express,
               .min_runtime = job.charged() ? job.job().terms.min_runtime : Duration{},
               .debts = debts_to_team(state_, job),
               .start = state_.now(),
               .best_effort_since = job.charged() ? std::nullopt : std::optional{state_.now()}};
    record.needs_reservation = lacks_guarantee(state_, job, state_.now()).has_value();
    record.debts.backfills = Finder{state_, job}.backfills(room);
    // Members that are alike and lie one on each node are placed as equal parts.
    for (Part& part : record.parts) {
      if (part.members.empty() && !job.job().request.members.empty()) part.members = {1};
    }

    return {.record = std::move(record),
            .job = job.entry->job,
            .team = job.entry->team,
            .owner = job.owner->index,
            .placement = room.placement,
            .gpus = job.gpus,
            .tier = job.tier,
            .time_left = job.entry->time_left(),
            .safe_age = job.entry->safe_age,
            .save_interval = job.entry->save_interval};
  }

  [[nodiscard]] bool has_hold(const Contender& job, PoolIndex pool) const {
    return std::ranges::count(state_.holds(pool), job.entry->id(), &Hold::job) > 0;
  }

  [[nodiscard]] bool is_better_off_later(const Contender& job, const Room& here) const {
    return std::ranges::any_of(job.entry->owners, [&](const auto& owner) {
      if (owner.first <= pool_) return false;
      const Contender there = contender(state_, *job.entry, owner.second);
      const std::optional<Room> room = Finder{state_, there}.without_waiting();
      return room && grade(state_, there, *room) < grade(state_, job, here);
    });
  }

  State& state_;
  PoolIndex pool_;
  bool defers_;
  Decisions& decisions_;
};

}  // namespace

void serve_the_line(State& state, Decisions& decisions) {
  const auto round = [&](bool defers) {
    const std::size_t before = state.runs().size();
    for (const PoolInfo& pool : state.layout().pools()) Pass{state, pool.index, defers, decisions}.run();
    return state.runs().size() > before;
  };
  while (state.layout().pools().size() > 1 && round(/*defers=*/true)) {
  }
  // A start changes standings and rights, which may help a job that has had its turn.
  while (round(/*defers=*/false) && state.has_line()) {
  }
}

}  // namespace allot::engine
