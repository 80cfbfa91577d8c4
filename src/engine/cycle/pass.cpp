#include "engine/cycle/pass.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "engine/cycle/earmarks.hpp"
#include "engine/cycle/walk.hpp"
#include "engine/plan/planned_starts.hpp"
#include "engine/quota/eligibility.hpp"

namespace allot::engine {
namespace {

/// The runs that one decision starts or stops, give or take its last claim, and the earmarks that it makes.
constexpr std::size_t most_changes = 128;
constexpr std::size_t most_earmarks = 1024;
/// For so many changes count a team that steps back or rests, and each earmark that is made or reviewed in a crowd.
constexpr std::size_t changes_for_a_search = 8;

/// Whether a job there may do better merely since time has passed, in ways that no index follows.
bool changes_with_time(const State& state, PoolIndex pool) {
  const Layout& layout = state.layout();
  if (state.mode() == Mode::plain || !state.timeline().is_empty() || state.ledger().next_change() < never ||
      state.runs(pool).that_may_lose_work > 0 || state.last_advice(pool) != nullptr || layout.has_firm_teams())
    return true;
  const auto is_due = [&](const LiveEarmark& earmark) { return earmark.until <= state.now(); };
  return state.had_privileged_jobs(pool) || std::ranges::any_of(state.earmarks(pool), is_due);
}

class Pass {
 public:
  Pass(State& state, Decisions& decisions) : state_{state}, decisions_{decisions} {}

  void run() {
    const auto is_unsettled = [&](const PoolInfo& pool) { return !state_.is_settled(pool.index); };
    while (!has_done_enough() && std::ranges::any_of(state_.layout().pools(), is_unsettled)) {
      const std::size_t before = turns_;
      for (const PoolInfo& pool : state_.layout().pools()) {
        if (is_unsettled(pool) && serve(pool.index)) settle(pool.index);
      }
      // Jobs that each wait for the other's pool take what they can have.
      may_defer_ = turns_ > before;
    }
    if (std::ranges::none_of(state_.layout().pools(), is_unsettled)) return;
    decisions_.wake = state_.now();
    state_.cut_short();
  }

 private:
  enum class Result : std::uint8_t { nothing, taken, put_off };

  [[nodiscard]] bool has_done_enough() const {
    return decisions_.starts.size() + decisions_.stops.size() + other_changes_ >= most_changes;
  }

  /// False if it has to come back to the pool.
  bool serve(PoolIndex pool) {
    if (review(pool) == Result::put_off) return false;
    while (true) {
      const ActivePlan* plan = state_.plan(pool);
      const Result result = plan == nullptr ? serve_the_queue(pool, {}) : follow(pool, *plan);
      if (result == Result::put_off) return false;
      if ((plan == nullptr || result == Result::nothing) && !drop_unused_moves(pool)) return true;
    }
  }

  Result review(PoolIndex pool) {
    const Reviews reviews = review_earmarks(state_, pool);
    other_changes_ += reviews.in_a_crowd * changes_for_a_search;
    return reviews.are_left ? Result::put_off : Result::taken;
  }

  void settle(PoolIndex pool) {
    const Ranking::Siblings::Waiting& waiting = state_.ranking(pool).under(pool, std::nullopt).waiting;
    state_.settle(pool, !waiting.empty() && waiting.summary().is_privileged);
  }

  /// A job that has been moved starts in the decision in which its run exits, or has no more right than another.
  bool drop_unused_moves(PoolIndex pool) {
    const auto unused = std::ranges::find_if(state_.earmarks(pool), [&](const LiveEarmark& earmark) {
      return earmark.ground == LiveEarmark::Ground::move && !state_[earmark.job].run;
    });
    if (unused == state_.earmarks(pool).end()) return false;
    state_.drop_earmark(unused->job);
    return true;
  }

  Result serve_the_queue(PoolIndex pool, const Turns& turns) {
    for (Result result = Result::nothing;; result = Result::taken) {
      const std::optional<Turn> turn = first_turn(state_, pool, turns);
      if (!turn || (turn->move == Turn::Move::earmark && ++earmarks_ > most_earmarks)) return result;
      if (offer(*turn) == Result::put_off) return Result::put_off;
    }
  }

  /// In a planned pool. The jobs that have a right of their own go first, and those that the plan has no place for go
  /// last. It stops after the first of these stages in which anything happens.
  Result follow(PoolIndex pool, const ActivePlan& plan) {
    const Turns by_right = [this](const Candidate& job) { return goes_before_the_plan(state_, job); };
    const Turns by_tier = [](const Candidate& job) { return job.tier > Tier::normal; };
    Result result = serve_the_queue(pool, by_right);
    if (!state_.layout().policy().tiers.empty()) {
      if (result == Result::nothing) result = serve_the_plan(pool, plan, by_tier, /*due=*/true);
      if (result == Result::nothing) result = serve_the_queue(pool, by_tier);
    }
    if (result == Result::nothing) result = serve_the_plan(pool, plan, {}, /*due=*/true);
    if (result == Result::nothing) result = serve_the_plan(pool, plan, {}, /*due=*/false);
    return result == Result::nothing ? serve_the_queue(pool, {}) : result;
  }

  /// A start that breaks a rule, or has no room, is skipped.
  Result serve_the_plan(PoolIndex pool, const ActivePlan& plan, const Turns& turns, bool due) {
    Result result = Result::nothing;
    for (const ActivePlan::Start& start : plan.starts) {
      const Entry* entry = state_.find(start.job);
      if (plan.is_due(start) != due || entry == nullptr || !entry->is_queued() ||
          state_[entry->choices].in(pool) == nullptr)
        continue;
      const Candidate job = candidate_for(state_, *entry, pool);
      if ((turns && !turns(job)) || !job.charged() || entry->has_earmark || why_ineligible(state_, job)) continue;
      const std::optional<Turn> turn = turn_in_plan(state_, job, start.bounds, due);
      if (!turn) continue;
      result = offer(*turn);
      if (result == Result::put_off || !turn->allocation.victims.empty()) break;
    }
    return result;
  }

  /// A job that another pool would serve better keeps its place here, until it has had its turn there.
  Result offer(const Turn& turn) {
    if (has_done_enough()) return Result::put_off;
    if (turn.move == Turn::Move::step_back || turn.move == Turn::Move::rest) {
      take(state_, turn, decisions_);
      other_changes_ += changes_for_a_search;
      const auto is_missed = [](const LiveEarmark& one) { return one.was_missed && one.is_stirred; };
      const PoolIndex pool = turn.job.pool();
      return std::ranges::any_of(state_.earmarks(pool), is_missed) ? review(pool) : Result::taken;
    }
    if (may_defer_ && is_better_off_elsewhere(turn)) return Result::put_off;
    const PoolIndex pool = turn.job.pool();
    take(state_, turn, decisions_);
    ++turns_;
    other_changes_ += turn.move == Turn::Move::claim ? 1 : 0;
    const bool is_by_guarantee = !turn.earmarks.empty() && turn.earmarks[0].ground == LiveEarmark::Ground::guarantee;
    if (state_.earmarks(pool).is_crowded() && (is_by_guarantee || turn.move != Turn::Move::earmark))
      other_changes_ += changes_for_a_search;
    may_defer_ = true;
    return review(pool);
  }

  [[nodiscard]] bool is_better_off_elsewhere(const Turn& here) const {
    const std::vector<Choices::InPool>& pools = here.job.choices->pools;
    if (pools.size() == 1) return false;
    const Grade to_beat = grade(state_, here);
    return std::ranges::any_of(pools, [&](const Choices::InPool& other) {
      if (other.pool == here.job.pool() || state_.is_settled(other.pool)) return false;
      const Candidate job = candidate_for(state_, *here.job.entry, other.pool);
      if (best_possible_grade(state_, job) >= to_beat) return false;
      const std::optional<Turn> there = turn_of(state_, job);
      return there && grade(state_, *there) < to_beat;
    });
  }

  State& state_;
  Decisions& decisions_;
  bool may_defer_ = true;
  std::size_t turns_ = 0;
  std::size_t other_changes_ = 0;  ///< Than starts and stops.
  std::size_t earmarks_ = 0;
};

}  // namespace

void schedule_queues(State& state, Decisions& decisions, bool goes_on) {
  for (const PoolInfo& pool : state.layout().pools()) {
    if (!goes_on && state.is_settled(pool.index) && changes_with_time(state, pool.index)) state.unsettle(pool.index);
  }
  Pass{state, decisions}.run();
}

}  // namespace allot::engine
