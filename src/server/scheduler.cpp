#include "server/scheduler.hpp"

#include <algorithm>
#include <csignal>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "formats/policy_file.hpp"
#include "model/errors.hpp"
#include "model/reservations.hpp"
#include "server/job_names.hpp"
#include "server/launch.hpp"
#include "server/log.hpp"

namespace allot::server {
namespace {

/// How soon a lost run or a jump of the clock is noticed, and a failed order is repeated.
constexpr Duration longest_sleep = std::chrono::seconds{1};

Exit exit_of(const JobRecord& record, const Run& run, const RunEnd& end) {
  if (run.outcome == Outcome::cancelled) return Exit::stopped;
  if (end.told_to_stop && !end.done) return run.stop ? Exit::stopped : Exit::node_failed;
  if (!end.exit_code) return Exit::node_failed;
  if (end.exit_code == 0) return Exit::succeeded;
  return record.retries_used < record.retries ? Exit::retry : Exit::failed;
}

/// One order that fails must not hold up the others.
void try_to(const char* verb, RunId run, const std::function<void()>& order) {
  try {
    order();
  } catch (const std::exception& error) {
    log_error(fmt::format("cannot {} run {} yet: {}", verb, number(run), error.what()));
  }
}

}  // namespace

Policy with_orders(Policy policy, const Orders& orders, Time now) {
  for (const Reservation& reservation : orders.reservations) {
    if (reservation.when.until > now) policy.reservations.push_back(reservation);
  }
  for (const TopUp& top_up : orders.top_ups) {
    const Team* team = policy.find(top_up.team);
    if (team != nullptr && team->budget) policy.top_ups.push_back(top_up);
  }
  return policy;
}

Scheduler::Scheduler(Store& store, Backend& backend, std::function<Time()> clock)
    : store_{store}, backend_{backend}, clock_{std::move(clock)}, now_{store.clock().value_or(Time{})} {
  read_clock();
}

void Scheduler::read_clock() { now_ = std::max(now_, clock_()); }

Policy Scheduler::stored_policy() const {
  const PolicyVersion version = store_.policy_in_force().value();
  return parse_policy(version.text, version.source);
}

Engine Scheduler::build_engine(Policy policy, const Orders& orders, Time time) const {
  Saved saved{.runs = store_.runs_that_count(Engine::remembers_since(policy, time)),
              .claims = store_.claims(),
              .last_run = store_.last_run_id()};
  std::set<JobId> unended;
  for (JobRecord& record : store_.jobs({.since = never})) {
    std::erase_if(record.job.request.after, [&](JobId earlier) { return !unended.contains(earlier); });
    unended.insert(record.job.id);
    saved.jobs.push_back(std::move(record.job));
  }
  Cluster cluster = backend_.cluster();
  cluster.outages.insert(cluster.outages.end(), orders.outages.begin(), orders.outages.end());
  policy = place_reservations(with_orders(std::move(policy), orders, time), cluster);
  return Engine{std::move(policy), std::move(cluster), time, saved};
}

Engine Scheduler::engine_under(Policy policy, const Orders& orders) const {
  return build_engine(std::move(policy), orders, now_);
}

void Scheduler::rebuild_engine() { engine_ = engine_under(stored_policy(), store_.orders()); }

Engine& Scheduler::engine() {
  // It takes up where the last one left off, so that runs which ended meanwhile are charged to their true ends.
  if (!engine_) engine_ = build_engine(stored_policy(), store_.orders(), store_.clock().value_or(now_));
  return *engine_;
}

Duration Scheduler::advance() {
  try {
    const Listing listing = backend_.list();
    read_clock();
    const std::vector<Ended> ended = ended_runs(listing);
    if (!ended.empty() || now_ >= wake_) {
      change([&] {
        for (const auto& [run, end] : ended) record_end(run, end);
      });
    }
    reconcile(listing);
    return std::clamp(wake_ - clock_(), Duration{1}, longest_sleep);
  } catch (const std::exception& error) {
    log_error(error.what());
    return longest_sleep;
  }
}

void Scheduler::change(const std::function<void()>& edit) {
  engine();
  news_.clear();
  try {
    store_.transaction([&] {
      edit();
      decide();
    });
  } catch (...) {
    engine_.reset();
    wake_ = now_;
    throw;
  }
  for (const std::string& line : news_) log_info(line);
}

void Scheduler::decide() {
  const Decisions decisions = engine().decide(now_);
  for (const Run& run : decisions.demotions) store_.put(run);
  for (const Run& run : decisions.starts) record(run, JobState::running);
  for (const Run& run : decisions.stops) record(run, JobState::stopping);
  store_.put(engine().claims());
  store_.put_clock(now_);
  wake_ = decisions.wake;
}

void Scheduler::record(const Run& run, JobState state) {
  JobRecord job = record_of(run.job);
  job.state = state;
  store_.put(job);
  store_.put(run);
  news_.push_back(state == JobState::running
                      ? fmt::format("job {} of {} starts run {} (GPUs: {})", label(job.job), run.team, run.attempt,
                                    run.gpus().count())
                      : fmt::format("job {} is told to stop: {}", label(job.job), name_of(run.outcome)));
}

void Scheduler::stop(RunId run, Outcome outcome) { record(engine().stop(run, outcome, now_), JobState::stopping); }

void Scheduler::withdraw(JobRecord record, std::string message) {
  record.state = JobState::cancelled;
  record.ended = now_;
  record.message = std::move(message);
  store_.put(record);
  news_.push_back(fmt::format("job {} is cancelled", label(record.job)));
  record_dropped(engine().withdraw(record.job.id, now_), record);
}

/// In the order in which they ended.
std::vector<Scheduler::Ended> Scheduler::ended_runs(const Listing& listing) const {
  std::vector<Ended> ended;
  for (const Run& run : store_.open_runs()) {
    const auto listed = listing.find(run.id);
    const RunEnd before_it_began{.time = now_, .told_to_stop = true};
    std::optional<RunEnd> end;
    if (listed != listing.end()) {
      end = listed->second;
    } else if (run.stop) {
      end = before_it_began;
    }
    if (end) ended.push_back({.run = run, .end = *end});
  }
  std::ranges::stable_sort(ended, {}, [](const Ended& one) { return one.end.time; });
  return ended;
}

void Scheduler::record_end(Run run, const RunEnd& end) {
  const Time time = std::min(end.time, now_);
  JobRecord job = record_of(run.job);
  const bool by_ctrl_c =
      !run.stop && end.exit_code == 128 + SIGINT && store_.command(job.command).input == Input::terminal;
  if (by_ctrl_c) {
    run = engine().stop(run.id, Outcome::cancelled, time);
    job.message = "Ctrl-C cancelled it";
  }

  const Exit exit = exit_of(job, run, end);
  const Aftermath aftermath = engine().end_run(run.id, exit, time).value();
  if (exit == Exit::retry) ++job.retries_used;
  job.state = aftermath.state;
  if (has_ended(job.state)) {
    job.ended = aftermath.run.end;
    job.exit_code = end.exit_code;
  }
  store_.put(job);
  store_.put(aftermath.run, end.exit_code);
  news_.push_back(fmt::format("job {} ends run {} with exit code {}: {}", label(job.job), run.attempt,
                              end.exit_code ? std::to_string(*end.exit_code) : "unknown", name_of(job.state)));
  record_dropped(aftermath.dropped, job);
}

void Scheduler::record_dropped(const std::vector<JobId>& dropped, const JobRecord& cause) {
  for (const JobId id : dropped) {
    JobRecord job = record_of(id);
    job.state = JobState::cancelled;
    job.ended = cause.ended;
    job.message = dependency_message(cause);
    store_.put(job);
    news_.push_back(fmt::format("job {} is cancelled: {}", label(job.job), job.message));
  }
}

void Scheduler::reconcile(const Listing& listing) {
  const std::vector<Run> open = store_.open_runs();
  for (const auto& [run, end] : listing) {
    if (std::ranges::binary_search(open, run, {}, &Run::id)) continue;
    try_to("clear up", run,
           [this, id = run, ended = end.has_value()] { ended ? backend_.forget(id) : backend_.stop(id); });
  }
  for (const Run& run : open) {
    if (run.stop) {
      try_to("stop", run.id, [&] { backend_.stop(run.id); });
    } else if (!listing.contains(run.id)) {
      try_to("start", run.id, [&] { backend_.start(launch_of(run, store_)); });
    }
  }
}

JobRecord Scheduler::record_of(JobId job) const { return store_.job(job).value(); }

}  // namespace allot::server
