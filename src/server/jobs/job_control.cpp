#include "server/jobs/job_control.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include "model/unsaved_work.hpp"
#include "server/auth/permissions.hpp"
#include "server/jobs/job_names.hpp"
#include "server/notifications/loss_words.hpp"

namespace allot::server {
namespace {

using Jobs = std::map<JobId, JobRecord>;

std::vector<JobRecord> jobs_to_change(Scheduler& scheduler, const std::string& name, const Caller& caller) {
  scheduler.require_say();
  std::vector<JobRecord> jobs = find_jobs(scheduler.store(), name);
  require_control(caller, scheduler.policy(), jobs.front().job);  // An array has one submitter and one team.
  return jobs;
}

Jobs waiting_jobs(Scheduler& scheduler, const JobNames& names, std::string_view what, const Caller& caller) {
  Jobs waiting;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    const std::vector<JobRecord> jobs = jobs_to_change(scheduler, name, caller);
    for (const JobRecord& record : jobs) {
      if (record.state == JobState::waiting) waiting.emplace(record.job.id, record);
    }
    if (std::ranges::count(jobs, JobState::waiting, &JobRecord::state) > 0) continue;
    const JobRecord& first = jobs.front();
    throw BadInput{
        jobs.size() == 1
            ? fmt::format("job {} {}; only a waiting job can {}", label(first.job), state_in_words(first.state), what)
            : fmt::format("no job of array {} is waiting; only a waiting job can {}", number(first.job.id), what)};
  }
  return waiting;
}

std::vector<JobId> ids_of(const Jobs& jobs) {
  const auto ids = std::views::keys(jobs);
  return {ids.begin(), ids.end()};
}

/// The caller's, in each job's team. Asking may take a directory service, and an array has thousands of jobs.
std::map<std::string, Authority> authorities(const Jobs& jobs, const Policy& policy, const Caller& caller) {
  std::map<std::string, Authority> by_team;
  for (const auto& [id, record] : jobs) {
    const std::string& team = record.job.request.team;
    if (!by_team.contains(team)) by_team[team] = authority_in(caller, policy, team);
  }
  return by_team;
}

}  // namespace

std::vector<JobId> cancel(Scheduler& scheduler, const JobNames& names, const Caller& caller) {
  Jobs unended;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    for (const JobRecord& record : jobs_to_change(scheduler, name, caller)) {
      if (!has_ended(record.state)) unended.emplace(record.job.id, record);
    }
  }
  scheduler.cancel(ids_of(unended), fmt::format("{} cancelled it", caller.user()));
  return ids_of(unended);
}

std::vector<JobId> set_on_hold(Scheduler& scheduler, const JobNames& names, bool on_hold, const Caller& caller) {
  const Jobs jobs = waiting_jobs(scheduler, names, on_hold ? "be put on hold" : "be released", caller);
  const auto authority = authorities(jobs, scheduler.policy(), caller);
  for (const auto& [id, record] : jobs) {
    if (on_hold || record.held_by.empty() || authority.at(record.job.request.team) == Authority::administrator)
      continue;
    forbid("{} put job {} on hold; only a manager or an administrator can release it", record.held_by,
           label(record.job));
  }
  on_hold ? scheduler.hold(ids_of(jobs), caller.user()) : scheduler.release(ids_of(jobs));
  return ids_of(jobs);
}

std::vector<JobId> set_priority(Scheduler& scheduler, const JobNames& names, int priority, const Caller& caller) {
  const Jobs jobs = waiting_jobs(scheduler, names, "change its priority", caller);
  const auto authority = authorities(jobs, scheduler.policy(), caller);
  for (const auto& [id, record] : jobs) {
    const auto refusal = scheduler.engine().check_priority(id, priority, authority.at(record.job.request.team));
    if (refusal) throw BadInput{refusal->message};
  }
  scheduler.set_priority(ids_of(jobs), priority);
  return ids_of(jobs);
}

Stakes drill(Scheduler& scheduler, const JobRecord& record, const Caller& caller, const Consent& consent) {
  scheduler.require_say();
  require_control(caller, scheduler.policy(), record.job);
  const Job& job = record.job;
  if (record.state != JobState::running) {
    throw BadInput{
        fmt::format("job {} {}; only a running job can be drilled", label(job), state_in_words(record.state))};
  }
  if (!job.terms.resumable) {
    throw BadInput{
        fmt::format("job {} is not resumable, so a drill would end it; submit it with --resumable true", label(job))};
  }
  const Run run = *scheduler.engine().run_of(job.id);
  const Duration loss = unsaved_work(job, run, scheduler.now());
  const bool needs_force = loss > Duration{} && caller.user() != job.request.user;
  if (needs_force && consent.force) require_role(caller, Role::administrator);
  if (needs_force && !consent.force && !consent.dry_run) {
    throw BadInput{
        fmt::format("a drill would cost job {} of {} its {} of unsaved work; leave it to them, or an "
                    "administrator can give --force",
                    label(job), job.request.user, work_in_words(loss))};
  }
  if (!consent.dry_run) scheduler.stop(run.id, Outcome::drilled);
  if (loss == Duration{}) return {};
  return {{job.id, run.id, Outcome::drilled, scheduler.now(), loss, needs_force}};
}

std::optional<std::string> report_save(Scheduler& scheduler, const JobRecord& record,
                                       std::optional<std::int64_t> attempt, Time time, const Caller& caller) {
  const Job& job = record.job;
  require_say_over_saves(caller, job);
  const Run* run = scheduler.engine().run_of(job.id);
  if (run == nullptr) return fmt::format("job {} {}", label(job), state_in_words(record.state));
  if (attempt && *attempt != run->attempt) {
    return fmt::format("it is of run {}, and job {} is in run {}", *attempt, label(job), run->attempt);
  }
  if (!job.terms.resumable) return fmt::format("job {} is not resumable, so no run would go on from it", label(job));
  const bool is_news = scheduler.report_save(run->id, time);
  return is_news ? std::nullopt : std::optional{"it is no later than the run's start or its last save"};
}

}  // namespace allot::server
