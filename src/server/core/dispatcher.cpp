#include "server/core/dispatcher.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "model/unsaved_work.hpp"
#include "server/api/views.hpp"
#include "server/core/log.hpp"
#include "server/core/scheduler.hpp"
#include "server/external/cluster_sync.hpp"
#include "server/external/outside_request.hpp"
#include "server/jobs/job_paths.hpp"

namespace allot::server {
namespace {

/// An order may reach its run long after it was given, if the cluster or the server was away.
Time lapse_of(const Job& job, const Run& run, Duration skew) {
  using enum Outcome;
  const bool is_final = run.outcome == cancelled || run.outcome == idle || run.outcome == time_limit ||
                        run.outcome == drilled || run.outcome == node_failed;
  if (is_final || run.forced_from || stops_without_loss(job) || job.terms.max_loss == unlimited) return never;
  const Duration to_spare = std::max(job.terms.max_loss - unsaved_work(job, run, *run.stop), Duration{});
  return *run.stop + to_spare + std::chrono::minutes{1} + skew;
}

/// Whole, and rounded down: shells do no fractions, and a job that trusts the figure is never late.
std::string whole_seconds(Duration duration) {
  return std::to_string(std::chrono::floor<std::chrono::seconds>(duration).count());
}

/// A stored run's command, with what its environment tells it about the run. Its times are moved by `skew`, to the
/// system's clock.
Launch launch_of(const Run& run, const Store& store, Duration skew) {
  const JobRecord record = store.job(run.job).value();
  const Job& job = record.job;
  Launch launch{.run = run,
                .command = record.outside.empty() ? store.command(record.command) : JobCommand{},
                .grace = job.terms.grace,
                .max_loss = job.terms.max_loss,
                .account = record.account.empty() ? job.request.user : record.account,
                .request = job.request,
                .time_left = job.terms.time_limit,
                .outside = record.outside,
                .stops_without_loss = stops_without_loss(job)};
  bool has_run = false;
  for (const RunRecord& earlier : run.attempt > 1 ? store.runs_of(job.id) : std::vector<RunRecord>{}) {
    if (!earlier.run.end) continue;
    has_run |= earlier.run.outcome != Outcome::refused;
    if (launch.time_left && !job.request.limit_per_run) {
      *launch.time_left -= *earlier.run.end - earlier.run.start - earlier.run.lost;
    }
  }

  launch.command.checkpoint_dir = path_for(job, launch.command, launch.command.checkpoint_dir);
  launch.command.output = path_for(job, launch.command, launch.command.output);

  Environment& environment = launch.command.environment;
  // A job that was submitted by another job has inherited that one's variables.
  for (const char* name : {"ALLOT_ARRAY_ID", "ALLOT_ARRAY_INDEX"}) environment.erase(name);
  // Into a pipe, Python writes only when its buffer is full, and a stop would lose the rest.
  if (record.outside.empty()) environment.try_emplace("PYTHONUNBUFFERED", "1");
  environment["ALLOT_JOB_ID"] = std::to_string(number(job.id));
  environment["ALLOT_TEAM"] = run.team;
  environment["ALLOT_RUN_NUMBER"] = std::to_string(run.attempt);
  environment["ALLOT_RESUMED"] = has_run ? "1" : "0";
  environment["ALLOT_MIN_RUNTIME_END"] = whole_seconds(run.minimum_ends().time_since_epoch() + skew);
  environment["ALLOT_GRACE"] = whole_seconds(job.terms.grace);
  if (const std::optional<ArrayMember>& member = job.request.array) {
    environment["ALLOT_ARRAY_ID"] = std::to_string(number(member->array));
    environment["ALLOT_ARRAY_INDEX"] = std::to_string(member->index);
  }
  return launch;
}

}  // namespace

Dispatcher::Dispatcher(Scheduler& scheduler)
    : scheduler_{scheduler}, lost_{LostRuns::read(scheduler.database().file().parent_path())} {}

std::vector<Dispatcher::Ended> Dispatcher::ended_runs(const Listing& listing) const {
  std::vector<Ended> ended;
  for (const Run* run : scheduler_.engine().runs()) {
    std::optional<RunEnd> end;
    if (const auto listed = listing.find(run->id); listed != listing.end()) {
      end = listed->second;
      if (end) end->time -= scheduler_.clock().skew();
    } else if (lost_.runs.contains(run->id)) {
      end = {.time = lost_.since - scheduler_.clock().skew(), .told_to_stop = run->stop.has_value()};
      if (const Job& job = *scheduler_.engine().find(run->job); job.on_hold && !job.terms.resumable) {
        end->cause = Outcome::node_failed;
        end->again = true;  // From its beginning, if it is released.
      }
    } else if (run->stop) {
      end = {.time = scheduler_.now(), .told_to_stop = true};  // Before it began.
    } else if (has_lost_its_job(run->id)) {
      end = {.time = scheduler_.now(), .cause = Outcome::cancelled};
    }
    if (end) ended.push_back({.run = *run, .end = *end});
  }
  std::ranges::stable_sort(ended, {}, [](const Ended& one) { return one.end.time; });
  return ended;
}

bool Dispatcher::has_lost_its_job(RunId unlisted) const {
  const auto launch = starting_.find(unlisted);
  return launch != starting_.end() && !launch->second.outside.empty() &&
         scheduler_.cluster_sync()->find(launch->second.outside) == nullptr;
}

void Dispatcher::reconcile(const Listing& listing) {
  Backend& backend = scheduler_.backend();
  const bool acts = scheduler_.observe_mode() == nullptr;
  // An order that is refused changes the engine's runs.
  std::vector<RunId> open;
  std::vector<std::pair<RunId, JobId>> unfinished;
  for (const Run* run : scheduler_.engine().runs()) {
    open.push_back(run->id);
    if (run->stop || !listing.contains(run->id)) unfinished.emplace_back(run->id, run->job);
  }
  const auto is_open = [&](RunId run) { return std::ranges::binary_search(open, run); };
  std::erase_if(starting_, [&](const auto& one) { return listing.contains(one.first) || !is_open(one.first); });
  std::erase_if(complaints_, [&](const auto& one) { return !listing.contains(one.first) && !is_open(one.first); });

  for (const auto& [run, end] : listing) {
    if (is_open(run) || (!end && !acts)) continue;
    try_to("clear up", run, [&, id = run, ended = end.has_value()] { ended ? backend.forget(id) : backend.stop(id); });
  }
  if (unfinished.empty()) return;
  scheduler_.database().read_together([&] { prepare_launches(unfinished); });
  const std::map<JobId, Successor> claimants = successors();
  for (const auto& [id, job] : unfinished) {
    const Run* run = scheduler_.engine().run_of(job);
    if (run == nullptr || run->id != id || (run->stop && !acts)) continue;
    try_to(run->stop ? "stop" : "start", id, [&] { run->stop ? stop(*run, claimants) : start(*run); });
  }
}

void Dispatcher::prepare_launches(const std::vector<std::pair<RunId, JobId>>& runs) {
  const Manager* manager = scheduler_.backend().manager();
  for (const auto& [id, job] : runs) {
    const Run& run = *scheduler_.engine().run_of(job);
    if (run.stop || starting_.contains(id) || lost_.runs.contains(id)) continue;
    try_to("start", id, [&] {
      Launch launch = launch_of(run, scheduler_.store(), scheduler_.clock().skew());
      if (manager != nullptr) launch.home = home_under(*manager, scheduler_.policy(), run.team);
      starting_.emplace(run.id, std::move(launch));
    });
  }
}

void Dispatcher::start(const Run& run) {
  const auto launch = starting_.find(run.id);
  if (launch == starting_.end()) return;
  try {
    scheduler_.backend().start(launch->second);
  } catch (const StartRefused& refusal) {
    scheduler_.note_refused_start(run.id, refusal.what());
  }
}

std::map<JobId, Successor> Dispatcher::successors() const {
  std::map<JobId, Successor> all;
  if (scheduler_.cluster_sync() == nullptr) return all;
  for (Claim& claim : scheduler_.engine().claims()) {
    const std::optional<store::Link> link = store::Links{scheduler_.database()}.current(claim.run.job);
    if (link) all[claim.run.job] = {link->outside, std::move(claim.run.parts)};
  }
  return all;
}

void Dispatcher::stop(const Run& run, const std::map<JobId, Successor>& successors) {
  const Job& job = *scheduler_.engine().find(run.job);
  StopCause cause{.outcome = run.outcome,
                  .resumes = resumes_after(job, run.outcome),
                  .words = why_stopped(run, phrasing_for(scheduler_)),
                  .lapses = lapse_of(job, run, scheduler_.clock().skew())};
  if (run.gave_way && successors.contains(run.gave_way->to)) cause.successor = successors.at(run.gave_way->to);
  try {
    scheduler_.backend().stop_for(run.id, cause);
  } catch (const StopRefused& refusal) {
    if (run.outcome == Outcome::cancelled) throw;
    scheduler_.note_refused_stop(run.id, refusal.what());
  }
}

/// One order that fails must not hold up the others.
void Dispatcher::try_to(const char* verb, RunId run, const std::function<void()>& order) {
  try {
    order();
  } catch (const std::exception& error) {
    const std::string complaint = fmt::format("cannot {} run {} yet: {}", verb, number(run), error.what());
    if (std::exchange(complaints_[run], complaint) != complaint) log_error(complaint);
  }
}

}  // namespace allot::server
