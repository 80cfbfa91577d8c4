#include "engine/cycle/expiry.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "engine/cycle/claims.hpp"
#include "engine/cycle/ordered_stops.hpp"
#include "engine/preemption/protection.hpp"

namespace allot::engine {
namespace {

constexpr Duration longest_warning = std::chrono::minutes{10};

/// The next thing that the policy does to a run of its own accord.
struct Expiry {
  enum class Kind : std::uint8_t { stop, demote, warn, give_up };

  Time at = never;
  Kind kind = Kind::stop;
  Outcome outcome = Outcome::running;

  void consider(const Expiry& other) {
    if (other.at < at) *this = other;
  }
};

Expiry stop_at(Time time, Outcome outcome) { return {time, Expiry::Kind::stop, outcome}; }

Time idle_ends(const LiveRun& run) {
  const std::optional<Duration>& timeout = run.job->terms.idle_timeout;
  return timeout && run.idle_since ? *run.idle_since + *timeout : never;
}

/// The rule of idle runs and time limits.
Expiry for_idleness(const LiveRun& run) {
  if (idle_ends(run) == never || run.is_warned()) return stop_at(idle_ends(run), Outcome::idle);
  const Duration notice =
      std::chrono::floor<std::chrono::seconds>(run.job->terms.idle_timeout.value_or(Duration{}) / 3);
  return {idle_ends(run) - std::min(notice, longest_warning), Expiry::Kind::warn};
}

/// When a stop for no job, which is due from `time` on, may take place.
Time stop_time(const State& state, const LiveRun& run, Time time) {
  const Time forced = std::max({time, run.record.forced_from.value_or(never), run.minimum_ends(), run.spared_until()});
  return std::min(forced, unhurried_stop(run, std::max(time, run.safe_until()), state.now()));
}

/// The same for a window that is known ahead. A run that saves periodically leaves at its last save before that.
Time stop_time_before(const State& state, const LiveRun& run, Time due) {
  const Time now = state.now();
  const bool is_last_save = run.may_lose_work() && run.safe_until() <= now && run.time_limit_ends() > due &&
                            stop_window(run, now, now, Loss::none).from == now && next_save(run, now) > due;
  if (is_last_save) return now;
  const Time in_time = stop_window(run, std::max({due, run.safe_until(), now}), now, Loss::up_to_max).from;
  return std::min(in_time, stop_time(state, run, due));
}

/// The rule of budgets.
Expiry for_budget(const State& state, const LiveRun& run) {
  const Budgets::Purse* purse = state.budgets().spent(run.team);
  if (purse == nullptr || !run.preemptible() || run.is_replica()) return {};
  if (purse->budget->then == WhenSpent::wait || (run.charged() && cannot_save(*run.job))) {
    return stop_at(unhurried_stop(run, run.safe_until(), state.now()), Outcome::budget);
  }
  return run.charged() ? Expiry{run.minimum_ends(), Expiry::Kind::demote} : Expiry{};
}

/// The rules of reservations and outages.
Expiry for_closures(const State& state, const LiveRun& run) {
  Expiry first;
  for (const Eviction& eviction : evictions_of(state, run)) {
    const Time time =
        eviction.is_planned ? stop_time_before(state, run, eviction.due) : stop_time(state, run, eviction.due);
    first.consider(stop_at(time, eviction.cause));
  }
  return first;
}

Expiry expiry_of(const State& state, const LiveRun& run) {
  if (run.phase == Phase::stopping) return {run.grace_ends() + patience, Expiry::Kind::give_up};
  if (run.phase != Phase::running) return {};
  Expiry first;
  for (Expiry next : {stop_at(run.time_limit_ends(), Outcome::time_limit), for_idleness(run), for_closures(state, run),
                      for_budget(state, run)}) {
    if (next.kind == Expiry::Kind::stop) next.at = std::max(next.at, run.spared_until());
    first.consider(next);
  }
  return first;
}

void stop(State& state, const LiveRun& run, Outcome outcome, Decisions& decisions) {
  state.stop(run.id(), outcome);
  decisions.stops.push_back(run.record);
}

void carry_out(State& state, const LiveRun& run, const Expiry& expiry, Decisions& decisions) {
  switch (expiry.kind) {
    case Expiry::Kind::stop:
      stop(state, run, expiry.outcome, decisions);
      break;
    case Expiry::Kind::demote:
      state.demote(run.id());
      decisions.demotions.push_back(run.record);
      break;
    case Expiry::Kind::warn:
      state.mark_warned(run.id());
      decisions.warnings.push_back({run.id(), run.record.job, idle_ends(run)});
      break;
    case Expiry::Kind::give_up:
      state.mark_stuck(run.id());
      break;
  }
}

/// For a limit that fell. Of the runs past their minimum, best-effort ones go first, then the youngest, and replicas
/// last, but none in vain.
void enforce_limit(State& state, const Account& account, Decisions& decisions) {
  std::vector<const LiveRun*> ripe;
  for (const Holding& holding : account.holdings) {
    const LiveRun& run = state[holding.slot];
    if (run.phase == Phase::running && run.preemptible() && stop_time(state, run, state.now()) <= state.now())
      ripe.push_back(&run);
  }
  std::ranges::stable_partition(ripe, &LiveRun::charged);
  std::ranges::stable_partition(ripe, &LiveRun::is_replica);
  Gpus excess = account.committed - account.limit;
  for (const LiveRun* run : ripe) excess -= run->gpus;
  for (const LiveRun* run : ripe) {
    if (run->gpus == Gpus{} || excess + run->gpus <= Gpus{}) {
      excess += run->gpus;
    } else {
      stop(state, *run, Outcome::limit, decisions);
    }
  }
}

/// By id. Any other run expires later than one of these.
std::vector<RunId> runs_that_may_expire(const State& state) {
  std::vector<RunId> runs;
  if (state.mode() == Mode::plain) {
    for (const LiveRun& run : state.runs().all()) runs.push_back(run.id());
    return runs;
  }
  const auto add = [&](const auto& more) { runs.insert(runs.end(), more.begin(), more.end()); };
  add(state.timers().unsettled());
  add(state.timers().near_their_ends(state.now()));
  for (const NodeIndex node : state.timeline().nodes()) {
    for (const RunSlot slot : state.occupancy().runs_on(node)) runs.push_back(state[slot].id());
  }
  for (const TeamIndex spender : state.budgets().spent()) {
    for (const PoolInfo& pool : state.layout().pools()) {
      const Account& team = state.ledger()[state.ledger().of_team(pool.index, spender)];
      std::ranges::transform(team.holdings, std::back_inserter(runs), &Holding::run);
    }
  }
  std::ranges::sort(runs);
  runs.erase(std::ranges::unique(runs).begin(), runs.end());
  return runs;
}

}  // namespace

void end_expired_runs(State& state, Decisions& decisions) {
  for (const RunId id : runs_that_may_expire(state)) {
    const LiveRun& run = state[id];
    for (Expiry next = expiry_of(state, run); next.at <= state.now(); next = expiry_of(state, run)) {
      carry_out(state, run, next, decisions);
    }
  }
  // Children come after their parents, and what is stopped for a child's limit may be enough for the parent's.
  const std::set<AccountIndex>& over_limit = state.ledger().over_limit();
  for (const AccountIndex index : std::vector<AccountIndex>{over_limit.rbegin(), over_limit.rend()}) {
    const Account& account = state.ledger()[index];
    if (account.committed > account.limit) enforce_limit(state, account, decisions);
  }
}

Time next_expiry(const State& state) {
  Time next =
      state.queue().is_empty() ? never : state.timers().next_ripening(state.now(), state.layout().reclaim_ages());
  for (const AccountIndex index : state.ledger().over_limit()) {
    for (const Holding& holding : state.ledger()[index].holdings) {
      const Time time = stop_time(state, state[holding.slot], state.now());
      if (time > state.now()) next = std::min(next, time);
    }
  }
  for (const RunId id : runs_that_may_expire(state)) {
    const LiveRun& run = state[id];
    next = std::min(next, expiry_of(state, run).at);
    if (run.spared_until() > state.now()) next = std::min(next, run.spared_until());
  }
  return next;
}

}  // namespace allot::engine
