#include "server/job_control.hpp"

#include <fmt/core.h>

#include "server/job_names.hpp"

namespace allot::server {
namespace {

std::vector<JobId> edit_waiting(Scheduler& scheduler, const std::vector<JobRecord>& jobs, std::string_view what,
                                const std::function<void(Job&)>& edit) {
  std::vector<JobRecord> waiting;
  for (const JobRecord& record : jobs) {
    if (record.state == JobState::waiting) waiting.push_back(record);
  }
  if (waiting.empty()) {
    const JobRecord& first = jobs.front();
    throw BadInput{
        jobs.size() == 1
            ? fmt::format("job {} {}; only a waiting job can {}", label(first.job), state_in_words(first.state), what)
            : fmt::format("no job of array {} is waiting; only a waiting job can {}", number(first.job.id), what)};
  }
  std::vector<JobId> edited;
  scheduler.change([&] {
    for (JobRecord& record : waiting) {
      edit(record.job);
      scheduler.store().put(record);
      edited.push_back(record.job.id);
    }
  });
  return edited;
}

}  // namespace

std::vector<JobId> cancel(Scheduler& scheduler, const std::vector<JobRecord>& jobs, const Caller& caller) {
  std::vector<JobId> cancelled;
  scheduler.change([&] {
    for (JobRecord record : jobs) {
      if (has_ended(record.state)) continue;
      record.message = fmt::format("{} cancelled it", caller.user);
      cancelled.push_back(record.job.id);
      if (const Run* run = scheduler.engine().run_of(record.job.id)) {
        scheduler.store().put(record);
        scheduler.stop(run->id, Outcome::cancelled);
      } else {
        scheduler.withdraw(record, record.message);
      }
    }
  });
  return cancelled;
}

std::vector<JobId> set_on_hold(Scheduler& scheduler, const std::vector<JobRecord>& jobs, bool on_hold) {
  return edit_waiting(scheduler, jobs, on_hold ? "be put on hold" : "be released", [&](Job& job) {
    scheduler.engine().set_on_hold(job.id, on_hold, scheduler.now());
    job.on_hold = on_hold;
  });
}

std::vector<JobId> set_priority(Scheduler& scheduler, const std::vector<JobRecord>& jobs, int priority,
                                const Caller& caller) {
  return edit_waiting(scheduler, jobs, "change its priority", [&](Job& job) {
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
