#include "engine/cycle/decide.hpp"

#include <algorithm>

#include "engine/cycle/claims.hpp"
#include "engine/cycle/expiry.hpp"
#include "engine/cycle/pass.hpp"

namespace allot::engine {
namespace {

Time next_change(const State& state) {
  if (state.job_count() == 0) return never;
  Time next = std::min({next_expiry(state), state.timeline().next_change(), state.budgets().next_change(),
                        state.ledger().next_change(), state.next_spreading(), state.timers().next_lapse()});
  if (!state.queue().is_empty() && !state.runs().empty()) {
    next = std::min({next, state.ledger().next_tick(), state.privileges().next_change()});
  }
  for (const PoolInfo& pool : state.layout().pools()) {
    // A save that is waited for may not come.
    for (const LiveEarmark& earmark : state.earmarks(pool.index)) {
      if (earmark.until > state.now()) next = std::min(next, earmark.until);
    }
    next = std::min(next, state.rests_end(pool.index));
    const ActivePlan* advice = state.last_advice(pool.index);
    if (advice == nullptr || advice->expires <= state.now() || state.queue().is_empty(pool.index)) continue;
    next = std::min(next, advice->expires);
  }
  return next;
}

Duration work_lost(const LiveRun& run, Exit exit, Time now) {
  const Run& record = run.record;
  if (record.outcome == Outcome::cancelled || saving_of(*run.job) == Saving::not_needed) return {};
  if (exit == Exit::stopped) return unsaved_work(*run.job, record, record.stop.value_or(now));
  if (exit != Exit::node_failed) return {};
  return std::max(record.stop.value_or(now) - unsaved_since(record), Duration{});
}

JobState fate(const Entry& entry, const Run& run, Exit exit) {
  if (run.outcome == Outcome::cancelled) return JobState::cancelled;
  if (exit == Exit::succeeded) return JobState::finished;
  if (exit == Exit::failed) return JobState::failed;
  const bool has_time = entry.time_left().value_or(shortest_run) > Duration{} && run.outcome != Outcome::time_limit;
  if (exit == Exit::retry) return has_time ? JobState::waiting : JobState::failed;
  if (has_time && resumes_after(*entry.job, run.outcome)) return JobState::waiting;
  return run.outcome == Outcome::node_failed ? JobState::failed : JobState::stopped;
}

}  // namespace

Decisions decide(State& state, Time now) {
  // Fair-share usage drifts all the time, so a look that is not due could change the answers.
  if (std::max(now, state.now()) < state.wake()) return {.wake = state.wake()};
  const bool goes_on = state.was_cut_short();
  state.advance(now);

  Decisions decisions{.released = state.take_released()};
  settle_claims(state, decisions);
  end_expired_runs(state, decisions);
  schedule_queues(state, decisions, goes_on);

  decisions.wake = std::min(decisions.wake, next_change(state));
  state.sleep_until(decisions.wake);
  return decisions;
}

Aftermath end_run(State& state, RunId run, Exit exit) {
  Aftermath aftermath{.run = state.end(run, work_lost(state[run], exit, state.now()))};
  if (aftermath.run.outcome == Outcome::running) {
    aftermath.run.outcome = exit == Exit::node_failed ? Outcome::node_failed : Outcome::finished;
  }
  aftermath.state = fate(state[aftermath.run.job], aftermath.run, exit);
  if (has_ended(aftermath.state)) {
    aftermath.dropped = state.remove(aftermath.run.job, aftermath.state == JobState::finished);
  } else {
    state.requeue(aftermath.run.job);
  }
  return aftermath;
}

}  // namespace allot::engine
