// The Scheduler's changes to runs: their starts, saves, stops and ends.

#include <algorithm>
#include <csignal>
#include <utility>

#include <fmt/core.h>

#include "model/unsaved_work.hpp"
#include "server/api/views.hpp"
#include "server/core/scheduler.hpp"
#include "server/external/cluster_sync.hpp"
#include "server/external/outside_request.hpp"
#include "server/jobs/job_events.hpp"
#include "server/jobs/job_names.hpp"
#include "server/maintenance/recovery.hpp"
#include "server/notifications/loss_words.hpp"
#include "server/services/autoscaler.hpp"

namespace allot::server {
namespace {

/// What starts or ends outside is heard of a little later. Beyond this, the accounts are put right.
constexpr Duration tolerated_lag = std::chrono::seconds{10};

/// For how long a run is left alone once the back end has refused to stop it.
constexpr Duration reprieve = std::chrono::minutes{1};

/// It outlasted its grace, so it has not saved as it said that it would.
bool was_killed(const JobRecord& record, const Run& run, const RunEnd& end) {
  return end.exit_code == 128 + SIGKILL && end.time + Clock::tolerance >= run.stop.value() + record.job.terms.grace;
}

/// Of a job that is not resumable, whose run a restore or a repair has cut short.
bool starts_over(const Store& store, const Run& run, const RunEnd& end) {
  return end.again && recovery_that_ended(store, run.id);
}

/// Cuts a run that has ended to the time in which it really held its nodes. Returns by how much.
Duration cut_to(Run& ended, Time began, Time over) {
  const Duration booked = *ended.end - ended.start;
  if (began != never) ended.start = std::clamp(began, ended.start, *ended.end);
  ended.end = began == never ? ended.start : std::clamp(over, ended.start, *ended.end);
  for (std::optional<Time>* time : {&ended.stop, &ended.best_effort_since}) {
    if (*time) *time = std::clamp(**time, ended.start, *ended.end);
  }
  ended.lost = std::min(ended.lost, *ended.end - ended.start);
  return booked - (*ended.end - ended.start);
}

Exit exit_of(const JobRecord& record, const Run& run, const RunEnd& end) {
  if (run.outcome == Outcome::cancelled || end.cause == Outcome::time_limit) return Exit::stopped;
  if (end.again) return Exit::retry;
  if (end.cause == Outcome::node_failed) return Exit::node_failed;
  // A command whose GPU has failed usually crashes before the order to stop reaches it.
  if (run.outcome == Outcome::node_failed && end.exit_code != 0 && !end.done) return Exit::node_failed;
  if (end.told_to_stop && !end.done)
    return run.stop && !was_killed(record, run, end) ? Exit::stopped : Exit::node_failed;
  if (!end.exit_code) return Exit::node_failed;
  if (end.exit_code == 0) return Exit::succeeded;
  return record.retries_used < record.retries ? Exit::retry : Exit::failed;
}

}  // namespace

void Scheduler::record(const Run& run, JobState state) {
  JobRecord job = record_of(run.job);
  const bool is_news = std::exchange(job.state, state) != state;
  store_.put(job);
  store_.put(run);
  nothing_runs_ = false;
  if (!is_news) return;
  announce(state == JobState::running ? started_event(job.job, run) : stopped_event(job.job, run));
  if (state == JobState::running) open_log(job.job, run);
}

void Scheduler::open_log(const Job& job, const Run& run) {
  if (run.attempt == 1) {
    backend_.remove_log(job.id);  // Whatever is there is another job's.
    return;
  }
  const std::vector<RunRecord> runs = store_.runs_of(run.job);
  const auto before = std::ranges::find(runs, run.attempt - 1, [](const RunRecord& one) { return one.run.attempt; });
  if (before != runs.end() && was_interrupted(before->run)) tell(run.job, resume_in_words(job, before->run, run));
}

void Scheduler::adopt(JobId job, std::vector<Part> parts, Time start) {
  change([&] {
    Run run = mutable_engine().adopt(job, std::move(parts), now());
    const std::vector<RunRecord> earlier = store_.runs_of(job);
    start = std::max(start, earlier.empty() ? Time{} : *earlier.back().run.end);
    if (run.start - start > tolerated_lag) {
      run.start = run.debts.since = start;
      if (run.best_effort_since) run.best_effort_since = start;
      engine_is_stale_ = true;
    }
    record(run, JobState::running);
  });
}

void Scheduler::stop(RunId run, Outcome outcome) {
  change([&] {
    if (const Run told = mutable_engine().stop(run, outcome, now()); told.stop) record(told, JobState::stopping);
  });
}

void Scheduler::move_runs(const std::vector<Run>& runs) {
  change([&] {
    for (const Run& run : runs) store_.put(run);
    rebuild_engine();
  });
}

bool Scheduler::report_save(RunId run, Time time) {
  bool is_news = false;
  change([&] { is_news = record_save(run, time, now()); });
  return is_news;
}

bool Scheduler::record_save(RunId run, Time time, Time heard) {
  const std::optional<Run> saved = mutable_engine().note_save(run, std::min(time, heard), heard);
  if (saved) store_.put(*saved);
  return saved.has_value();
}

void Scheduler::report_gpus(const std::vector<RunId>& on_failed_gpus) {
  change([&] {
    for (const RunId run : on_failed_gpus) stop(run, Outcome::node_failed);
  });
}

bool Scheduler::note_idle(RunId run, std::optional<Time> since) { return mutable_engine().set_idle(run, since, now()); }

void Scheduler::record_ends_and_saves(const std::vector<Dispatcher::Ended>& ended) {
  for (const auto& [run, end] : ended) record_end(run, end);
  for (const auto& [run, time] : saves_.news()) record_save(run, time - clock_.skew(), now());
  // So that the work that they lost does not count towards their time limits.
  if (std::ranges::any_of(ended, [&](const auto& one) { return starts_over(store_, one.run, one.end); })) {
    rebuild_engine();
  }
}

void Scheduler::record_end(Run run, const RunEnd& end) {
  const Time time = std::min(end.time, now());
  // Its last save comes first, and must not move the engine's time past its end.
  if (saves_.news().contains(run.id)) record_save(run.id, saves_.news().at(run.id) - clock_.skew(), time);
  JobRecord job = record_of(run.job);
  const bool by_ctrl_c =
      !run.stop && end.exit_code == 128 + SIGINT && store_.command(job.command).input == Input::terminal;
  if (by_ctrl_c) {
    run = mutable_engine().stop(run.id, Outcome::cancelled, time);
    job.message = "Ctrl-C cancelled it";
  } else if (end.cause && (!run.stop || end.cause == Outcome::cancelled)) {
    const bool is_news = run.outcome != Outcome::cancelled && end.cause == Outcome::cancelled;
    if (is_news) job.message = fmt::format("it was cancelled in {}", title_of(cluster_sync_->manager()));
    run = mutable_engine().stop(run.id, *end.cause, time);
  }

  const Exit exit = exit_of(job, run, end);
  if (exit == Exit::retry && !end.again) ++job.retries_used;
  Aftermath aftermath = mutable_engine().end_run(run.id, exit, time).value();
  // A manager starts a run late, and its end may be heard of when the engine's time has moved on.
  if (end.began || observe_mode_) {
    Time began = end.began.value_or(Time{});
    if (began != never) began -= clock_.skew();
    engine_is_stale_ |= cut_to(aftermath.run, began, time) > tolerated_lag;
  }
  // The engine takes a run that is to be tried again for one that did no work.
  if (Run& ended = aftermath.run; starts_over(store_, run, end)) {
    ended.lost = unsaved_work(job.job, ended, ended.stop.value_or(*ended.end));
  }
  if (was_interrupted(aftermath.run)) {
    tell(run.job, stop_in_words(job.job, aftermath.run, why_ended(store_, aftermath.run, phrasing_for(*this))));
  }
  record_aftermath(std::move(job), aftermath, end.exit_code);
}

void Scheduler::record_aftermath(JobRecord job, const Aftermath& aftermath, std::optional<int> exit_code) {
  job.state = aftermath.state;
  if (has_ended(job.state)) {
    job.ended = aftermath.run.end;
    job.exit_code = exit_code;
  }
  store_.put(job);
  store_.put(aftermath.run, exit_code);
  mutable_autoscaler().note_end(job, aftermath.run);
  announce(run_ended_event(job, aftermath.run, exit_code));
  record_dropped(aftermath.dropped, job);
  if (cluster_sync_) cluster_sync_->reconsider(job.job.id);
}

void Scheduler::note_refused_start(RunId run, const std::string& why) {
  change([&] {
    const Run refused = mutable_engine().stop(run, Outcome::refused, now());
    record_end(refused, {.time = now(), .cause = Outcome::refused, .again = true, .began = never});
    news_.push_back(fmt::format("run {} could not start: {}", number(run), why));
  });
}

void Scheduler::note_refused_stop(RunId run, const std::string& why) {
  change([&] {
    const std::optional<Run> spared = mutable_engine().spare(run, now() + reprieve, now());
    if (!spared) return;
    JobRecord job = record_of(spared->job);
    job.state = JobState::running;
    store_.put(job);
    store_.put(*engine().run_of(spared->job));
    news_.push_back(fmt::format("job {} goes on, since it may not be stopped: {}", label(job.job), why));
  });
}

}  // namespace allot::server
