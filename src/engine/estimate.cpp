#include "engine/estimate.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "engine/decide.hpp"
#include "engine/rights.hpp"

namespace allot::engine {
namespace {

/// A guess is given up after this many decisions, so that asking is never slow.
constexpr int longest_rehearsal = 400;

/// Whether the job's right to stop a run will last, whatever else ends and however the standings drift.
bool is_firm(const State& state, const Contender& job, const LiveRun& run) {
  const std::optional<Right> right = right_to_stop(state, job, run, {});
  if (!right || right->rule == StopRule::share) return false;
  const Account& owner = state.ledger()[run.owner];
  const std::span below = std::span{owner.path}.subspan(parting_level(*job.owner, owner));
  return !run.charged() ||
         std::ranges::all_of(below, [&](AccountIndex account) { return state.ledger()[account].guarantee == Gpus{}; });
}

/// Whether no job that is already here can come before it, or take its guarantee or its express allowance.
bool stays_first(const State& state, const Contender& job) {
  const auto is_rival = [&](const Entry& other) {
    if (&other == job.entry) return false;
    const AccountIndex top = state.ledger().of_team(job.pool(), state.layout()[other.team].lineage.front());
    const auto& express = state.layout().policy().express;
    const bool may_be_express = express && other.runs == 0 && other.job->terms.min_runtime <= express->min_runtime;
    return state.ledger()[top].guarantee > Gpus{} || (may_be_express && job.guaranteed_levels == 0);
  };
  for (const auto& [leaf, lanes] : state.queue(job.pool()).by_leaf()) {
    for (const auto& [likeness, lane] : lanes) {
      const auto rival = [&](const Age& age) { return is_rival(state[age.job]); };
      if (rival(*lane.begin()) || rival(*lane.rbegin())) return false;
    }
  }
  // A run of a team with a guarantee may be stopped, and come back ahead.
  const auto may_come_back = [&](const auto& item) {
    const Account& top = state.ledger()[state.ledger()[item.second.owner].path.front()];
    return top.pool == job.pool() && top.guarantee > Gpus{} && item.second.phase != Phase::running;
  };
  return (job.express || job.guaranteed_levels > 0) && std::ranges::none_of(state.runs(), may_come_back);
}

/// On a single node, a job that is within its team's own guarantee gets its GPUs whichever runs turn out to be
/// borrowing. If it is alone in line, no run can start that is younger than those which are there.
std::optional<Time> bound_on_one_node(const State& state, const Contender& job) {
  const auto& queues = state.queue(job.pool()).by_leaf();
  const Queue::Lanes& lanes = queues.begin()->second;
  const Resources& wanted = job.job().request.resources;
  if (state.layout().nodes().size() > 1 || queues.size() > 1 || lanes.size() > 1 || lanes.begin()->second.size() > 1 ||
      wanted != Resources{wanted.gpus} || !job.within_guarantee(state.layout()[job.entry->team].lineage.size() - 1)) {
    return std::nullopt;
  }
  const Duration age = std::max(state.layout()[job.entry->team].team->contract.reclaim_after, shortest_run);
  Time latest = state.now();
  for (const auto& [id, run] : state.runs()) {
    if (run.phase != Phase::running) return std::nullopt;
    latest = std::max(latest, std::min(run.minimum_ends(), run.record.start + age));
  }
  return latest;
}

/// A hold is a bound only if nothing that the engine already knows of can undo it.
std::optional<Time> bound_by_hold(const State& state, const Entry& entry) {
  if (state.layout().pools().size() > 1 || !entry.in_line() || entry.owners.empty()) return std::nullopt;
  const auto [pool, owner] = entry.owners.front();
  const std::vector<Hold>& holds = state.holds(pool);
  if (holds.empty() || holds.front().job != entry.id()) return std::nullopt;

  const Contender job = contender(state, entry, owner);
  const auto firm = [&](RunId run) { return is_firm(state, job, state[run]); };
  const bool holds_good =
      entry.tier == Tier::normal && stays_first(state, job) && std::ranges::all_of(holds.front().victims, firm);
  const std::optional<Time> ready = holds_good ? holds.front().until : bound_on_one_node(state, job);
  if (!ready) return std::nullopt;
  const Time due = *ready + state.layout().longest_grace();
  const bool is_quiet = state.timeline().is_empty() && state.ledger().next_change() > due &&
                        state.budgets().is_empty() && state.dependencies().is_empty() && !entry.job->request.array;
  return is_quiet ? std::optional{due} : std::nullopt;
}

/// How long a run will go on, going by its team's latest jobs that took longer than this one has so far.
/// Where there are none, as long again.
Duration time_to_go(const State& state, const LiveRun& run) {
  const Duration so_far = state[run.record.job].used + (state.now() - run.record.start);
  std::vector<Duration> longer;
  std::ranges::copy_if(state.durations(run.team), std::back_inserter(longer),
                       [&](Duration one) { return one > so_far; });
  if (longer.empty()) return std::max({so_far, run.record.min_runtime, shortest_run});
  // Each start that it guesses at stands for short and long jobs alike, so the ones that it picks vary.
  std::ranges::sort(longer);
  constexpr std::int64_t stride = 37;
  constexpr std::int64_t steps = 100;
  return longer[(number(run.id()) * stride % steps) * std::ssize(longer) / steps] - so_far;
}

/// Plays the future on a copy, with no arrivals, until the job starts.
std::optional<Time> rehearse(State state, JobId job, Time now) {
  std::set<std::pair<Time, RunId>> ends;
  const auto expect_end = [&](RunId id) {
    const LiveRun& run = state[id];
    ends.emplace(state.now() + (run.stays() ? time_to_go(state, run) : Duration{}), id);
  };
  state.advance(now);
  for (const auto& [id, run] : state.runs()) {
    if (run.phase == Phase::running || run.phase == Phase::stopping) expect_end(id);
  }
  for (int step = 0; step < longest_rehearsal && now < never; ++step) {
    state.advance(now);
    for (; !ends.empty() && ends.begin()->first <= now; ends.erase(ends.begin())) {
      const LiveRun* run = state.find(ends.begin()->second);
      if (run != nullptr) end_run(state, run->id(), run->stays() ? Exit::succeeded : Exit::stopped);
    }
    const Decisions decisions = decide(state, now);
    if (state.find(job) == nullptr) return std::nullopt;
    if (state[job].run) return state.now();
    for (const Run& run : decisions.starts) expect_end(run.id);
    for (const Run& run : decisions.stops) expect_end(run.id);
    // The further ahead it looks, the longer its steps, so that it gets anywhere with the steps that it has.
    const Time next = std::min(decisions.wake, ends.empty() ? never : ends.begin()->first);
    now = std::max(next, decisions.stops.empty() ? now + std::chrono::seconds{step * step / 20} : now);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Time> start_bound(const State& state, const Entry& entry) {
  return entry.run ? state[*entry.run].due : bound_by_hold(state, entry);
}

std::optional<Estimate> estimate_start(const State& state, const Entry& entry, Time now) {
  if (entry.job->on_hold || entry.owners.empty()) return std::nullopt;

  if (const std::optional<Time> bound = start_bound(state, entry)) return Estimate{*bound, /*bound=*/true};
  const std::optional<Time> guess = rehearse(state, entry.id(), std::max(now, state.now()));
  return guess ? std::optional{Estimate{*guess}} : std::nullopt;
}

}  // namespace allot::engine
