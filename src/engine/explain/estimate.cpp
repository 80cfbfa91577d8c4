#include "engine/explain/estimate.hpp"

#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>

#include "engine/cycle/decide.hpp"
#include "engine/explain/starts_by.hpp"
#include "engine/preemption/protection.hpp"

namespace allot::engine {
namespace {

/// An estimate is given up after this many decisions, or this much of the engine's work, so that asking is never slow.
constexpr int longest_rehearsal = 400;
constexpr std::uint64_t most_work = 2'000'000;

/// How long a run will go on, going by its team's latest jobs that took longer than this one has so far.
/// Where it has outlasted them all, as long again, and at least until its time limit or its next save.
Duration time_to_go(const State& state, const LiveRun& run) {
  const Duration so_far = state[run.record.job].used + (state.now() - run.record.start);
  // Each start that it plays stands for short and long jobs alike, so the ones that it picks vary.
  constexpr std::int64_t stride = 37;
  const std::int64_t percentile = number(run.id()) * stride % 100;
  if (const auto left = predict_remaining(state.durations(run.team).longer_than(so_far), so_far, percentile))
    return *left;
  const Time known = std::min(run.time_limit_ends(), next_save(run, state.now()));
  return std::max({so_far, run.record.min_runtime, shortest_run, known == never ? Duration{} : known - state.now()});
}

/// Plays the future on a copy, with no arrivals.
class Rehearsal {
 public:
  Rehearsal(State state, Time now) : state_{std::move(state)} {
    state_.advance(now);
    for (const LiveRun& run : state_.runs().all()) {
      if (run.phase == Phase::running || run.phase == Phase::stopping) expect_end(run.id());
    }
  }

  /// When each job first starts or claims its GPUs. It may end once `wanted` has.
  std::map<JobId, Estimate> starts(std::optional<JobId> wanted = std::nullopt) {
    std::map<JobId, Estimate> found;
    Time now = state_.now();
    const std::uint64_t enough = state_.work() + most_work;
    for (int step = 0; step < longest_rehearsal && now < never && state_.work() < enough; ++step) {
      end_runs(now);
      make_saves();
      const Decisions decisions = decide(state_, now);
      for (const Run& run : decisions.starts) found.emplace(run.job, estimate_for(run.job));
      for (const RunId claim : state_.claims()) {
        const JobId job = state_[claim].record.job;
        found.emplace(job, estimate_for(job));
      }
      if (wanted && (found.contains(*wanted) || state_.find(*wanted) == nullptr)) break;
      for (const Run& run : decisions.starts) expect_end(run.id);
      for (const Run& run : decisions.stops) expect_end(run.id);
      const Time soonest = decisions.stops.empty() && decisions.wake > now ? stride_from(now, step) : now;
      now = std::max(soonest, std::min(decisions.wake, ends_.empty() ? never : ends_.begin()->first));
    }
    return found;
  }

 private:
  /// The further ahead it looks, the longer its steps, so that it gets anywhere with the steps that it has. None
  /// passes over a time that users know, such as the end of an outage.
  [[nodiscard]] Time stride_from(Time now, int step) const {
    return std::min({now + std::chrono::seconds{step * step / 20}, state_.timeline().next_change(),
                     state_.ledger().next_change(), state_.budgets().next_change()});
  }

  /// For a job that starts now.
  [[nodiscard]] Estimate estimate_for(JobId job) const {
    const auto lacks = [&](const Choices::InPool& there) { return lacking_durations_.contains(there.pool); };
    return {.start = state_.now(), .lacks_durations = std::ranges::any_of(state_[state_[job].choices].pools, lacks)};
  }

  /// A run of a team that has finished no job goes on until the engine stops it, since any end would be made up.
  void expect_end(RunId id) {
    const LiveRun& run = state_[id];
    if (!run.stays()) {
      ends_.emplace(state_.now(), id);
    } else if (state_.durations(run.team).is_empty()) {
      lacking_durations_.insert(state_.ledger()[run.owner].pool);
    } else {
      ends_.emplace(state_.now() + time_to_go(state_, run), id);
    }
    saves_.emplace(next_save(run, state_.now()), id);
  }

  /// A save is no step of its own: an earmark wakes the engine for those that matter.
  void make_saves() {
    while (!saves_.empty() && saves_.begin()->first <= state_.now()) {
      const auto [first, id] = saves_.extract(saves_.begin()).value();
      const LiveRun* run = state_.find(id);
      if (run == nullptr || !run->stays()) continue;
      const Duration interval = run->save_interval.value();
      const Time latest = state_.now() - ((state_.now() - first) % interval);
      state_.note_save(id, {latest, state_.now(), interval});
      saves_.emplace(latest + interval, id);
    }
  }

  void end_runs(Time now) {
    state_.advance(now);
    for (; !ends_.empty() && ends_.begin()->first <= now; ends_.erase(ends_.begin())) {
      const LiveRun* run = state_.find(ends_.begin()->second);
      if (run != nullptr) end_run(state_, run->id(), run->stays() ? Exit::succeeded : Exit::stopped);
    }
  }

  State state_;
  std::set<std::pair<Time, RunId>> ends_;
  std::set<std::pair<Time, RunId>> saves_;
  std::set<PoolIndex> lacking_durations_;
};

}  // namespace

std::optional<Estimate> estimate_start(const State& state, const Entry& entry, const Reason& reason, Time now) {
  if (!entry.job->is_ready() || state[entry.choices].pools.empty()) return std::nullopt;
  if (const auto* planned = std::get_if<reason::Planned>(&reason)) {
    return planned->start ? std::optional{Estimate{*planned->start}} : std::nullopt;
  }

  if (const std::optional<Time> bound = starts_by(state, entry)) return Estimate{*bound, /*promised=*/true};
  const std::map<JobId, Estimate> probables = Rehearsal{state, now}.starts(entry.id());
  const auto probable = probables.find(entry.id());
  return probable == probables.end() ? std::nullopt : std::optional{probable->second};
}

std::map<JobId, Estimate> probable_starts(const State& state, Time now) {
  return state.queue().is_empty() ? std::map<JobId, Estimate>{} : Rehearsal{state, now}.starts();
}

}  // namespace allot::engine
