#include "server/job_control.hpp"

#include <map>
#include <set>

#include <fmt/core.h>

#include "server/job_names.hpp"

namespace allot::server {
namespace {

using Jobs = std::map<JobId, JobRecord>;

/// Says whether there were any.
bool add_waiting(const std::vector<JobRecord>& jobs, Jobs& waiting) {
  bool found = false;
  for (const JobRecord& record : jobs) {
    if (record.state != JobState::waiting) continue;
    waiting.emplace(record.job.id, record);
    found = true;
  }
  return found;
}

std::vector<JobId> edit_waiting(Scheduler& scheduler, const JobNames& names, std::string_view what,
                                const std::function<void(Job&)>& edit) {
  Jobs waiting;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    const std::vector<JobRecord> jobs = find_jobs(scheduler.store(), name);
    if (add_waiting(jobs, waiting)) continue;
    const JobRecord& first = jobs.front();
    throw BadInput{
        jobs.size() == 1
            ? fmt::format("job {} {}; only a waiting job can {}", label(first.job), state_in_words(first.state), what)
            : fmt::format("no job of array {} is waiting; only a waiting job can {}", number(first.job.id), what)};
  }
  std::vector<JobId> edited;
  scheduler.change([&] {
    for (auto& [id, record] : waiting) {
      edit(record.job);
      scheduler.store().put(record);
      edited.push_back(id);
    }
  });
  return edited;
}

}  // namespace

std::vector<JobId> cancel(Scheduler& scheduler, const JobNames& names, const Caller& caller) {
  Jobs unended;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    for (const JobRecord& record : find_jobs(scheduler.store(), name)) {
      if (!has_ended(record.state)) unended.emplace(record.job.id, record);
    }
  }
  std::vector<JobId> cancelled;
  scheduler.change([&] {
    for (auto& [id, record] : unended) {
      record.message = fmt::format("{} cancelled it", caller.user);
      cancelled.push_back(id);
      if (const Run* run = scheduler.engine().run_of(id)) {
        scheduler.store().put(record);
        scheduler.stop(run->id, Outcome::cancelled);
      } else {
        scheduler.withdraw(record, record.message);
      }
    }
  });
  return cancelled;
}

std::vector<JobId> set_on_hold(Scheduler& scheduler, const JobNames& names, bool on_hold) {
  return edit_waiting(scheduler, names, on_hold ? "be put on hold" : "be released", [&](Job& job) {
    scheduler.engine().set_on_hold(job.id, on_hold, scheduler.now());
    job.on_hold = on_hold;
  });
}

std::vector<JobId> set_priority(Scheduler& scheduler, const JobNames& names, int priority, const Caller& caller) {
  return edit_waiting(scheduler, names, "change its priority", [&](Job& job) {
    const auto refusal = scheduler.engine().set_priority(job.id, priority, caller.authority, scheduler.now());
    if (refusal) throw BadInput{refusal->message};
    job.request.priority = priority;
  });
}

void drill(Scheduler& scheduler, const JobRecord& record) {
  const Job& job = record.job;
  if (record.state != JobState::running) {
    throw BadInput{
        fmt::format("job {} {}; only a running job can be drilled", label(job), state_in_words(record.state))};
  }
  if (!job.terms.resumable) {
    throw BadInput{
        fmt::format("job {} is not resumable, so a drill would end it; submit it with --resumable true", label(job))};
  }
  scheduler.change([&] { scheduler.stop(scheduler.engine().run_of(job.id)->id, Outcome::drilled); });
}

}  // namespace allot::server
