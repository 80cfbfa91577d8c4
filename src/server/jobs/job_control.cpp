#include "server/jobs/job_control.hpp"

#include <algorithm>
#include <functional>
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

/// The jobs of one name that have not ended. An array has one submitter and one team, so its first job stands for all.
struct NamedJobs {
  JobRecord first;
  bool is_one = true;
  std::vector<const Job*> jobs;
};

/// Each task of an array of Slurm's stands alone.
std::vector<NamedJobs> jobs_to_change(Scheduler& scheduler, const std::string& name, const Caller& caller) {
  scheduler.require_say();
  const NamedSet set = find_jobs(scheduler, name);
  const std::vector<JobId> ids = set.ids(scheduler.store());
  std::vector<NamedJobs> groups;
  for (const JobId id : ids) {
    const Job* job = scheduler.engine().find(id);
    if (job == nullptr) continue;
    if (!set.tasks.empty()) groups.push_back({.first = scheduler.store().job(id).value()});
    if (groups.empty()) groups.push_back({.first = set.first, .is_one = ids.size() == 1});
    groups.back().jobs.push_back(job);
  }
  if (groups.empty()) groups.push_back({.first = set.first, .is_one = ids.size() == 1});
  for (const NamedJobs& named : groups) require_control(caller, scheduler.policy(), named.first.job);
  return groups;
}

/// `check` is given the jobs of each name, with the caller's authority in their team.
ChangedJobs waiting_jobs(Scheduler& scheduler, const JobNames& names, std::string_view what, const Caller& caller,
                         const std::function<void(const NamedJobs&, Authority)>& check) {
  ChangedJobs waiting;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    std::vector<NamedJobs> groups = jobs_to_change(scheduler, name, caller);
    bool has_any = false;
    for (NamedJobs& named : groups) {
      std::erase_if(named.jobs, [&](const Job* job) { return scheduler.engine().run_of(job->id) != nullptr; });
      if (named.jobs.empty()) continue;
      has_any = true;
      check(named, authority_in(caller, scheduler.policy(), named.first.job.request.team));
      for (const Job* job : named.jobs) waiting.emplace_hint(waiting.end(), job->id, label(*job));
    }
    if (has_any) continue;
    const JobRecord& first = groups.front().first;
    throw BadInput{
        groups.size() == 1 && groups.front().is_one
            ? fmt::format("job {} {}; only a waiting job can {}", label(first.job), state_in_words(first.state), what)
            : fmt::format("no job of array {} is waiting; only a waiting job can {}", name, what)};
  }
  return waiting;
}

void forbid_release_of_anothers_hold(const Store& store, const NamedJobs& named) {
  const std::vector<JobRecord> held =
      named.is_one ? std::vector{named.first}
                   : store.jobs({.array = named.first.job.id, .since = never, .held_by_another = true, .limit = 1});
  if (held.empty() || held.front().held_by.empty()) return;
  forbid("{} put job {} on hold; only a manager or an administrator can release it", held.front().held_by,
         label(held.front().job));
}

}  // namespace

std::vector<JobId> ids_of(const ChangedJobs& jobs) {
  const auto ids = std::views::keys(jobs);
  return {ids.begin(), ids.end()};
}

ChangedJobs cancel(Scheduler& scheduler, const JobNames& names, const Caller& caller) {
  ChangedJobs unended;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    for (const NamedJobs& named : jobs_to_change(scheduler, name, caller)) {
      for (const Job* job : named.jobs) unended.emplace_hint(unended.end(), job->id, label(*job));
    }
  }
  scheduler.cancel(ids_of(unended), fmt::format("{} cancelled it", caller.user()));
  return unended;
}

ChangedJobs set_on_hold(Scheduler& scheduler, const JobNames& names, bool on_hold, const Caller& caller) {
  const auto check = [&](const NamedJobs& named, Authority authority) {
    if (!on_hold && authority != Authority::administrator) forbid_release_of_anothers_hold(scheduler.store(), named);
  };
  ChangedJobs jobs = waiting_jobs(scheduler, names, on_hold ? "be put on hold" : "be released", caller, check);
  if (on_hold) {
    scheduler.hold(ids_of(jobs), caller.user());
  } else {
    std::erase_if(jobs, [&](const auto& job) { return !scheduler.engine().find(job.first)->on_hold; });
    scheduler.release(ids_of(jobs));
  }
  return jobs;
}

ChangedJobs set_priority(Scheduler& scheduler, const JobNames& names, int priority, const Caller& caller) {
  const auto check = [&](const NamedJobs& named, Authority authority) {
    const auto refusal = scheduler.engine().check_priority(named.jobs.front()->id, priority, authority);
    if (refusal) throw BadInput{refusal->message};
  };
  ChangedJobs jobs = waiting_jobs(scheduler, names, "change its priority", caller, check);
  scheduler.set_priority(ids_of(jobs), priority);
  return jobs;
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
